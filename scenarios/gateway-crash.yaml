# yaml-language-server: $schema=./scenario.schema.json
name: gateway-crash
description: One of two gateways is killed, and its half of the crowd moves to the other.
duration: 30s
target: { stack: match, gateways: 2 }
publish: { rate: 2/s }
viewers:
  - { name: crowd, count: 10000, over: 6s, reconnect: { base: 1s, max: 2s } }
faults:
  - { at: 12s, kill: gateway, for: 5s }
budgets:
  - recoveryTime < 5s
  - windows.before.deliveryAge.p99 < 1s
  - windows.after.deliveryAge.p99 < 1s
  # The crash shows: viewers are cut off, and get from a snapshot what they missed while away.
  - windows.during.disconnects > 0
  - windows.during.deliveries.recovered > 0
  - windows.during.deliveryAge.max > 300ms
  # Nobody waits for the dead gateway to come back.
  - windows.during.deliveryAge.max < 5s
  - slowDrops == 0
