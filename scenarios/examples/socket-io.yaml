# yaml-language-server: $schema=../scenario.schema.json
description: Socket.IO, with a room for each topic.
duration: 20s
target:
  protocol: socket.io
  url: http://127.0.0.1:${PORT:-3000}
  subscribe: [join, "{{topic}}"]
  subscribed: { where: { type: joined } }
  fields: { sequence: seq, sentAt: ts }
publish:
  url: http://127.0.0.1:${PORT:-3000}/publish/{{topic}}
  rate: 2/s
  size: 200B
viewers:
  - { name: steady, count: 3000, over: 5s }
  - { name: burst, count: 2000, at: 10s, over: 3s }
budgets:
  - deliveryAge.p99 < 1s
  - joinTime.p99 < 2s
