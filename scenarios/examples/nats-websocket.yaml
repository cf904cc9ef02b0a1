# yaml-language-server: $schema=../scenario.schema.json
description: nats-server, with viewers on WebSocket and the publisher on TCP.
duration: 20s
target:
  protocol: nats
  url: ws://127.0.0.1:${WS_PORT:-4280}
  subscribe: scores.{{topic}}
  fields: { sequence: seq, sentAt: ts }
publish:
  url: nats://127.0.0.1:${PORT:-4222}
  subject: scores.{{topic}}
  rate: 2/s
  size: 200B
viewers:
  - { name: steady, count: 3000, over: 5s }
  - { name: burst, count: 2000, at: 10s, over: 3s }
budgets:
  - deliveryAge.p99 < 1s
  - joinTime.p99 < 2s
