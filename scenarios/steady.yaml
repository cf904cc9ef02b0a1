# yaml-language-server: $schema=./scenario.schema.json
name: steady
description: A crowd watches a match, and nothing goes wrong.
duration: 30s
target: { stack: match }
publish: { rate: 1/s }
viewers:
  - { name: steady, count: 10000, over: 6s }
budgets:
  - deliveryAge.p99 < 1s
  - deliveryAge.max < 2s
  - joinTime.p99 < 2s
  - snapshots.hitRate >= 99% when snapshots.requests >= 10k
  - slowDrops == 0
