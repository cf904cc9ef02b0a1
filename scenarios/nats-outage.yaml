# yaml-language-server: $schema=./scenario.schema.json
name: nats-outage
description: NATS is killed for 4 s and later frozen for 3 s, while the viewers stay connected.
duration: 40s
target: { stack: match, gateways: 2 }
publish: { rate: 2/s }
viewers:
  - { name: crowd, count: 9000, over: 6s, reconnect: { max: 2s } }
  # Some of these arrive while there is no snapshot to be had.
  - { name: late, count: 1000, at: 8s, over: 24s, reconnect: { max: 2s } }
faults:
  - { at: 10s, kill: nats, which: all, for: 4s }
  - { at: 26s, pause: nats, which: all, for: 3s }
budgets:
  - recoveryTime < 5s
  - windows.before.deliveryAge.p99 < 1s
  - windows.after.deliveryAge.p99 < 1s
  # An event's age counts from when it was due, so the outage shows.
  - windows.during.deliveryAge.max > 3s
  - disconnects == 0
  - events.refused == 0
