# yaml-language-server: $schema=./scenario.schema.json
name: random-chaos
description: Four faults drawn from the seed, one after another.
duration: 40s
target: { stack: match, gateways: 2 }
publish: { rate: 5/s }
# A viewer that backed off for longer than the quiet time between two faults would carry one recovery into the next.
viewers:
  - { name: crowd, count: 4000, over: 4s, reconnect: { max: 1s } }
  # These keep coming, so that joins meet each fault and a restarted gateway gets viewers again.
  - { name: late, count: 1000, at: 4s, over: 32s, reconnect: { max: 1s } }
chaos: { faults: 4, from: 8s, until: 34s, longest: 3s }
budgets:
  - recoveryTime < 5s
  - windows.before.deliveryAge.p99 < 1s
  - events.refused == 0
