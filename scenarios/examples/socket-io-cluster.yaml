# yaml-language-server: $schema=../scenario.schema.json
description: Starts Redis, two Socket.IO nodes and nginx, and shows that delays and pauses lose nothing.
duration: 20s
components:
  redis:
    run: [redis-server, --bind, 127.0.0.1, --port, 8420, --save, ""]
    ready: tcp://127.0.0.1:8420
  node-1:
    run: [node, socket-io-cluster-server.mjs]
    env: { PORT: 8411, REDIS_URL: "redis://127.0.0.1:8421" }
    ready: http://127.0.0.1:8411/health
  node-2:
    run: [node, socket-io-cluster-server.mjs]
    env: { PORT: 8412, REDIS_URL: "redis://127.0.0.1:8422" }
    ready: http://127.0.0.1:8412/health
  nginx:
    # nginx needs the whole path of its configuration, and Debian keeps the program in /usr/sbin.
    run: [sh, -c, 'PATH="$PATH:/usr/sbin" exec nginx -e stderr -p "{{tempDir}}" -c "$PWD/socket-io-cluster.conf"']
    ready: http://127.0.0.1:8410/health
proxies:
  internet: { listen: "127.0.0.1:8400", to: "127.0.0.1:8410" }
  node-1-redis: { listen: "127.0.0.1:8421", to: "127.0.0.1:8420" }
  node-2-redis: { listen: "127.0.0.1:8422", to: "127.0.0.1:8420" }
target:
  protocol: socket.io
  url: http://127.0.0.1:8400
  subscribe: [join, "{{topic}}"]
  subscribed: { where: { type: joined } }
  fields: { sequence: seq, sentAt: ts }
publish:
  url: http://127.0.0.1:8411/publish/{{topic}}
  at: 3s
  rate: 5/s
  size: 200B
viewers:
  - { name: crowd, count: 500, over: 2s }
faults:
  - { at: 5s, delay: 300ms, on: internet, for: 2s }
  - { at: 8s, pause: node-2, for: 1s }
  - { at: 11s, delay: 300ms, on: node-2-redis, for: 2s }
  - { at: 14s, pause: redis, for: 1s }
  - { at: 17s, pause: nginx, for: 1s }
budgets:
  - recoveryTime < 2s
  - windows.before.deliveryAge.p99 < 1s
