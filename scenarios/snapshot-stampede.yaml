# yaml-language-server: $schema=./scenario.schema.json
name: snapshot-stampede
description: While a crowd watches, apps that poll ask for the snapshot 10,000 times a second.
duration: 25s
target: { stack: match }
publish:
  rate: 1/s
  cues:
    - { at: 15s, event: wicket }
viewers:
  - { name: steady, count: 4000, over: 5s }
  - { name: latecomers, count: 1000, at: 12s, over: 5s }
httpLoad: { at: 7s, for: 15s, connections: 100, rate: 10k/s }
budgets:
  - httpLoad.errors == 0
  - httpLoad.hitRate >= 99% when viewers.planned >= 500
  # The polling scales with the crowd, and a gateway fetches about once a second however little of it there is.
  - httpLoad.hitRate >= 75% when viewers.planned >= 10
  - httpLoad.latency.p99 < 250ms
  # The polling must cost the people who watch nothing.
  - tags.wicket.deliveryAge.max < 2s
  - deliveryAge.p99 < 1s
  - groups.latecomers.joinTime.max < 2s
  - slowDrops == 0
