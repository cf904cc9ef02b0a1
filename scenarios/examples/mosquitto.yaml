# yaml-language-server: $schema=../scenario.schema.json
description: Mosquitto, with viewers on MQTT at QoS 0.
duration: 20s
target:
  protocol: mqtt
  url: mqtt://127.0.0.1:${PORT:-1883}
  subscribe: scores/{{topic}}
  fields: { sequence: seq, sentAt: ts }
publish:
  url: mqtt://127.0.0.1:${PORT:-1883}
  subject: scores/{{topic}}
  rate: 2/s
  size: 200B
viewers:
  - { name: steady, count: 3000, over: 5s }
  - { name: burst, count: 2000, at: 10s, over: 3s }
budgets:
  - deliveryAge.p99 < 1s
  - joinTime.p99 < 2s
