# yaml-language-server: $schema=../scenario.schema.json
description: GraphQL subscriptions on graphql-ws, with each event published by a mutation.
duration: 20s
target:
  protocol: graphql-ws
  url: ws://127.0.0.1:${PORT:-4000}/graphql
  subscribe: 'subscription { score(match: "{{topic}}") { seq ts } }'
  fields: { sequence: data.score.seq, sentAt: data.score.ts }
publish:
  url: http://127.0.0.1:${PORT:-4000}/graphql
  body: >-
    {"query": "mutation ($match: String!, $score: ScoreInput!) { post(match: $match, score: $score) }",
    "variables": {"match": "{{topic}}", "score": {"seq": {{sequence}}, "ts": {{sentAt}} } } }
  rate: 2/s
viewers:
  - { name: steady, count: 3000, over: 5s }
  - { name: burst, count: 2000, at: 10s, over: 3s }
budgets:
  - deliveryAge.p99 < 1s
  - joinTime.p99 < 2s
