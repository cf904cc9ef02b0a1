# yaml-language-server: $schema=../scenarios/scenario.schema.json
name: ten-minute-match
description: Four million viewers, with a burst after each wicket, a tunnel and a dead gateway. It is for simulate.
duration: 10m
target: { stack: match }
publish: { rate: 1/s }
viewers:
  - { name: steady, count: 2400000, over: 60s }
  - { name: burst, count: 1500000, after: wicket, over: 10s, shape: burst }
  - { name: tunnel, count: 100000, over: 60s, link: { stall: { at: 200s, for: 15s } } }
faults:
  - { at: 400s, kill: gateway, for: 10s }
budgets:
  - deliveryAge.p99 < 1s
  - groups.burst.tags.wicket.deliveryAge.max < 2s
  - joinTime.p99 < 2s
