# yaml-language-server: $schema=./scenario.schema.json
name: wicket-burst
description: A wicket falls, and the crowd trebles as people open the app.
duration: 40s
target: { stack: match }
publish:
  rate: 1/s
  cues:
    - { at: 12s, event: wicket }
    # One falls in the middle of the burst, and one with the whole crowd in place.
    - { at: 17s, event: wicket }
    - { at: 32s, event: wicket }
viewers:
  - { name: steady, count: 10000, over: 8s }
  - { name: burst, count: 20000, at: 12s, over: 10s, shape: burst }
budgets:
  - tags.wicket.deliveryAge.max < 2s
  - deliveryAge.p99 < 1s
  - joinTime.p99 < 2s
  # A joiner gets the wicket from its snapshot, so this is its share of the 2 s promise.
  - groups.burst.joinTime.max < 2s
  - snapshots.hitRate >= 99% when snapshots.requests >= 10k
  # A small crowd cannot reach 99%, since each gateway fetches about twice a second whatever the crowd.
  - snapshots.hitRate >= 75% when snapshots.requests >= 200
  - slowDrops == 0
