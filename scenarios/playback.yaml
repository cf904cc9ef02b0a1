# yaml-language-server: $schema=./scenario.schema.json
name: playback
description: 10,000 listeners keep three devices each in step, through skewed clocks, late heartbeats and time offline.
duration: 42s
target: { stack: playback, clockSkew: 30s, delayedHeartbeats: 20% }
# Viewers take the topics in turn, so there must be three times as many of them.
topics: { count: 10k, name: "listener-{{index}}", latestOnly: true }
# Writing starts once the crowd is in, so that the joins are not what is measured.
viewers:
  - name: online
    count: 29k
    over: 16s
    writes:
      - { name: command, every: 150s, at: 18s }
      - { name: heartbeat, every: 15s, at: 18s }
  - name: commuting
    count: 1k
    over: 16s
    link: { flap: { at: 18s, every: 20s, for: 2s } }
    writes:
      - { name: command, every: 150s, at: 18s }
      - { name: heartbeat, every: 15s, at: 18s }
      - { name: offline, every: 1s, at: 18s }
budgets:
  - checks.resumesAskedFor.failed == 0
  - checks.oneOwner.failed == 0
  - checks.heartbeatsCurrent.failed == 0
  - checks.playsKept.failed == 0
  - wrongState == 0
  - groups.online.deliveryAge.max < 500ms
  # An input with no answer may excuse a breach of the rules above, so every one must have an answer.
  - requests.command.successRate == 100%
  - requests.overtaking.successRate == 100%
  - requests.heartbeat.successRate == 100%
  - requests.offline.successRate == 100%
  - requests.offline.ownWrites.missed == 0
  # A run in which no heartbeat came late, or no device came back, has shown nothing about them.
  - checks.heartbeatsRefused.share > 0%
  - checks.offlinePlays.total > 0
