# yaml-language-server: $schema=./scenario.schema.json
name: rolling-deploy
description: Three gateways are restarted one after another under a full crowd.
duration: 36s
target: { stack: match, gateways: 3 }
publish: { rate: 2/s }
viewers:
  - { name: crowd, count: 10000, over: 6s, reconnect: { base: 1s, max: 2s } }
faults:
  - { at: 10s, rollingRestart: gateway, for: 8s }
budgets:
  - recoveryTime < 5s
  - windows.before.deliveryAge.p99 < 1s
  - windows.after.deliveryAge.p99 < 1s
  # The deploy shows: viewers are sent away, and get from a snapshot what they missed.
  - windows.during.disconnects > 0
  - windows.during.deliveries.recovered > 0
  - windows.during.deliveryAge.max > 300ms
  - slowDrops == 0
