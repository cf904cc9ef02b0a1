# yaml-language-server: $schema=../scenario.schema.json
description: A Socket.IO chat where each viewer logs in, begins by polling, and upgrades to WebSocket.
duration: 20s
topics: { count: 20, name: "room-{{index}}" }
target:
  protocol: socket.io
  url: http://127.0.0.1:${PORT:-3000}
  transports: [polling, websocket]
  accounts: socket-io-login-accounts.csv
  shareAccounts: true # the file is short, and this server lets one account connect many times
  steps:
    - name: login
      http:
        url: http://127.0.0.1:${PORT:-3000}/login
        body: { name: "{{account.name}}", password: "{{account.password}}" }
      capture: { session: token }
    - connect
  auth: { token: "{{session}}" }
  subscribe: [join, "{{topic}}"]
  subscribed: { where: { ack.status: joined } }
  fields: { topic: room, author: from, sequence: seq, sentAt: ts }
viewers:
  - { name: listeners, count: 1900, over: 8s }
  - name: talkers
    count: 100
    over: 8s
    writes:
      - name: chat
        at: 9s
        every: 2s
        send: '["chat", {"room":"{{topic}}","from":"{{viewer}}","seq":{{sequence}},"ts":{{sentAt}},"text":"hello"}]'
        ack: true
budgets:
  - deliveryAge.p99 < 1s
  - joinTime.p99 < 2s
  - requests.login.latency.p99 < 1s
  - requests.chat.latency.p99 < 1s
