# yaml-language-server: $schema=./scenario.schema.json
name: many-matches
description: Twelve matches are on at once. Some viewers follow four of them, and others hop from one to the next.
duration: 30s
target: { stack: match }
topics: { name: "match-{{index}}", count: 12, spread: zipf }
publish: { rate: 1/s }
viewers:
  - { name: loyal, count: 2000, over: 6s }
  - { name: following, count: 2000, over: 6s, topics: 4, switchEvery: 8s }
  - { name: hopping, count: 1000, over: 6s, switchEvery: 4s }
budgets:
  - deliveries.misrouted == 0
  - deliveries.corrupted == 0
  - deliveryAge.p99 < 1s
  - joinTime.p99 < 2s
  - switchTime.p99 < 2s
  - slowDrops == 0
