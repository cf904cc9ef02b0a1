# yaml-language-server: $schema=../scenario.schema.json
description: Action Cable on Puma, with a stream for each topic.
duration: 20s
target:
  protocol: actioncable
  url: ws://127.0.0.1:${PORT:-3000}/cable
  subscribe: { channel: ScoresChannel, match: "{{topic}}" }
  fields: { sequence: seq, sentAt: ts }
publish:
  url: http://127.0.0.1:${PORT:-3000}/publish/{{topic}}
  size: 200B
  rate: 1/s
# One Ruby process takes only a few hundred joins a second.
viewers:
  - { name: steady, count: 2000, over: 15s }
budgets:
  - deliveryAge.p99 < 1s
  - joinTime.p99 < 2s
