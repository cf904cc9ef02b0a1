# yaml-language-server: $schema=./scenario.schema.json
name: third-umpire
description: A wicket is reversed, and all the viewers fetch the snapshot again at once.
duration: 35s
target: { stack: match }
publish:
  rate: 1/s
  cues:
    - { at: 12s, event: wicket }
    - { at: 24s, event: reversal }
viewers:
  - { name: steady, count: 10000, over: 8s }
  - { name: burst, count: 5000, after: wicket, over: 5s, shape: burst }
budgets:
  - tags.wicket.deliveryAge.max < 2s
  - tags.correction.deliveryAge.max < 2s
  # From the correction's arrival until the corrected score shows.
  - resyncTime.max < 2s
  - deliveryAge.p99 < 1s
  - joinTime.p99 < 2s
  - snapshots.hitRate >= 99% when snapshots.requests >= 10k
  - slowDrops == 0
