# yaml-language-server: $schema=./scenario.schema.json
name: lossy-upstream
description: The links from NATS to the gateways drop, double, swap, delay and lose everything, and viewers see no gap.
duration: 40s
target: { stack: match, gateways: 2 }
publish: { rate: 3/s }
viewers:
  - { name: crowd, count: 9000, over: 5s, reconnect: { max: 2s } }
  - { name: late, count: 1000, at: 6s, over: 26s, reconnect: { max: 2s } }
faults:
  - { at: 8s, drop: 30%, which: all, for: 2s }
  - { at: 12s, double: 50%, which: all, for: 1.5s }
  - { at: 15s, swap: 50%, which: all, for: 1.5s }
  - { at: 18s, delay: 300ms, for: 1.5s }
  - { at: 21s, throttle: 500B/s, for: 1.5s }
  - { at: 25s, reset: upstream }
  - { at: 27s, partition: upstream, for: 3s }
budgets:
  - recoveryTime < 5s
  - windows.before.deliveryAge.p99 < 1s
  - windows.after.deliveryAge.p99 < 1s
  # The partition shows.
  - windows.during.deliveryAge.max > 2s
  # The gateways mend it all, so no viewer has to.
  - resyncs.gap == 0
  - disconnects == 0
