# yaml-language-server: $schema=../scenario.schema.json
description: RabbitMQ, with viewers on STOMP over WebSocket and the publisher on MQTT.
duration: 20s
target:
  protocol: stomp
  url: ws://127.0.0.1:${PORT:-15674}/ws
  auth: { login: guest, passcode: guest }
  subscribe: /topic/scores.{{topic}}
  fields: { sequence: seq, sentAt: ts }
publish:
  url: mqtt://127.0.0.1:${SECOND_PORT:-1883}
  subject: scores/{{topic}}
  size: 200B
  rate: 1/s
# RabbitMQ makes a queue for each subscription, which limits it to a few hundred joins a second.
viewers:
  - { name: steady, count: 2000, over: 15s }
budgets:
  - deliveryAge.p99 < 1s
  - joinTime.p99 < 2s
