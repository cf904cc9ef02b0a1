# yaml-language-server: $schema=./scenario.schema.json
name: slow-viewers
description: A tenth of the viewers stop reading for 15 s. They are evicted and come back, and the others never notice.
duration: 36s
target: { stack: match }
publish: { rate: 1/s }
viewers:
  - { name: fast, count: 8600, over: 6s }
  - { name: stalled, count: 1000, over: 6s, reconnect: { max: 2s }, link: { stall: { at: 9s, for: 15s } } }
  - { name: capped, count: 100, over: 6s, link: { bandwidth: 2KB/s } }
  - { name: laggy, count: 100, over: 6s, link: { latency: 300ms, jitter: 200ms } }
  - { name: flapping, count: 100, over: 6s, reconnect: { max: 2s }, link: { flap: { at: 9s, every: 8s, for: 1s } } }
  - { name: silent, count: 100, over: 6s, reconnect: { max: 2s }, link: { silent: { at: 12s, for: 3s } } }
windows:
  # From 10 s after the stall begins, and half a second for the gateway's report to arrive.
  overdue: { from: 19.5s }
budgets:
  # Budgets are not scaled. These two are exact at 10,000 and at 500 viewers. The rate is a looser check for any size.
  - groups.stalled.slowDrops >= 1000 when groups.stalled.viewers.planned >= 1000
  - groups.stalled.slowDrops >= 50 when groups.stalled.viewers.planned >= 50
  - groups.stalled.resyncs.perViewerMinute >= 1.7 when events.planned <= 36
  # A shorter run moves the window closer to the stall than 10 s.
  - windows.overdue.slowDrops == 0 when events.planned >= 36
  - groups.stalled.slowDrops > 0
  - groups.fast.slowDrops == 0
  - groups.capped.slowDrops == 0
  - groups.laggy.slowDrops == 0
  - system.peakUnreadBytes <= 512KB
  - groups.fast.deliveryAge.p99 < 1s
  - groups.fast.deliveryAge.max < 2s
