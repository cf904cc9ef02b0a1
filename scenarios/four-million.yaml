# yaml-language-server: $schema=./scenario.schema.json
# Run it with --agents 100 on a bundled system that is already up. docs/guides/kubernetes.md has the arithmetic.
name: four-million
description: Three million are watching, a wicket falls, and a million more open the app. It needs agents and a cluster.
duration: 5m
drain: 30s
target:
  stack: match
  engine: http://${ENGINE_HOST:-127.0.0.1}:8080
  # Each port leads to all the gateways, and gives every agent another range of source ports.
  urls:
    - http://${GATEWAY_HOST:-127.0.0.1}:8081
    - http://${GATEWAY_HOST:-127.0.0.1}:8082
    - http://${GATEWAY_HOST:-127.0.0.1}:8083
    - http://${GATEWAY_HOST:-127.0.0.1}:8084
topics: { name: "match-{{runId}}" }
publish:
  rate: 1/s
  cues:
    - { at: 150s, event: wicket }
    # One falls in the middle of the burst, and one with the whole crowd in place.
    - { at: 160s, event: wicket }
    - { at: 240s, event: wicket }
viewers:
  - { name: steady, count: 3000000, over: 120s }
  - { name: burst, count: 1000000, at: 150s, over: 30s, shape: burst }
budgets:
  - tags.wicket.deliveryAge.max < 2s
  - deliveryAge.p99 < 1s
  - joinTime.p99 < 2s
  - snapshots.hitRate >= 99% when snapshots.requests >= 4M
