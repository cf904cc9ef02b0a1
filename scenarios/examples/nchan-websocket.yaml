# yaml-language-server: $schema=../scenario.schema.json
description: Nchan, with viewers on WebSocket. Each joiner is sent the last ten messages again.
duration: 20s
target:
  protocol: websocket
  url: ws://127.0.0.1:${PORT:-8080}/sub/{{topic}}
  fields: { sequence: seq, sentAt: ts }
publish:
  url: http://127.0.0.1:${PORT:-8080}/pub/{{topic}}
  rate: 2/s
  size: 200B
viewers:
  - { name: steady, count: 3000, over: 5s }
  - { name: burst, count: 2000, at: 10s, over: 3s }
budgets:
  - deliveryAge.p99 < 1s
  - joinTime.p99 < 2s
