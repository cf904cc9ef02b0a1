# yaml-language-server: $schema=../scenario.schema.json
description: A Socket.IO chat on two nodes, where each message is owed to its whole room.
duration: 20s
topics: { count: 25, name: "room-{{index}}" }
target:
  protocol: socket.io
  url:
    - http://127.0.0.1:${PORT:-3000}
    - http://127.0.0.1:${SECOND_PORT:-3001}
  subscribe: [join, "{{topic}}"]
  subscribed: { where: { type: joined } }
  fields: { topic: room, author: from, sequence: seq, sentAt: ts }
viewers:
  - { name: listeners, count: 4900, over: 5s }
  - name: talkers
    count: 100
    over: 5s
    writes:
      - name: chat
        at: 6s
        every: 2s
        send: '["chat", {"room":"{{topic}}","from":"{{viewer}}","seq":{{sequence}},"ts":{{sentAt}},"text":"hello"}]'
budgets:
  - deliveryAge.p99 < 1s
  - joinTime.p99 < 2s
