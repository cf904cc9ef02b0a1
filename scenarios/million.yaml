# yaml-language-server: $schema=./scenario.schema.json
name: million
description: A million real sockets on one machine of 2 cores and 24 GB, with budgets of what two cores can do.
duration: 8m 10s
drain: 60s
joinTimeout: 60s
# One event takes two cores several seconds to fan out, and no viewer is slow for waiting its turn.
target: { stack: match, maxUnreadTime: 10m }
publish:
  at: 4m 20s
  # With the burst's joins beside it an event takes 12 s, and the joins that it held up need time before the next.
  rate: 1/18s
  cues:
    - { at: 4m 20s, event: wicket }
    - { at: 6m 44s, event: wicket }
viewers:
  - { name: steady, count: 950000, over: 4m 15s }
  - { name: burst, count: 50000, at: 4m 20s, over: 40s, shape: burst }
generator: { maxLag: 20s }
designTargets:
  - tags.wicket.deliveryAge.max < 2s
budgets:
  - deliveryAge.p99 < 15s
  - tags.wicket.deliveryAge.max < 20s
  - joinTime.p99 < 20s
  - snapshots.hitRate >= 95% when snapshots.requests >= 1M
  - slowDrops == 0
