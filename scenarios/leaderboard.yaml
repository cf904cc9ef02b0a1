# yaml-language-server: $schema=./scenario.schema.json
name: leaderboard
description: Runs are ranked and spectators follow the top 100, while Redis is lost and rebuilt.
duration: 40s
target: { stack: leaderboard, gateways: 2, players: 20000, shards: 1 }
# The first topic is the weekly board, and the second the all-time one.
topics: { name: "board-{{index}}", count: 2 }
requests:
  - { name: runs, rate: 4500/s, connections: 512 }
  - { name: cheats, rate: 3/s }
  - { name: top, rate: 100/s }
  - { name: pages, rate: 20/s }
viewers:
  - { name: spectators, count: 1000, over: 3s }
faults:
  - { at: 20s, kill: redis, for: 2s }
# These leave out the warm-up, and changes that were waiting in the cache when Redis went. The second sets the rebuild a deadline.
windows:
  steady: { from: 4s, until: 16s }
  rebuilt: { from: 32s }
budgets:
  # These hold through the fault: runs go to the log, and the top 100 is cached.
  - requests.runs.successRate >= 99.95%
  - requests.cheats.successRate >= 99.95%
  - requests.top.successRate >= 99.9%
  # These need Redis, so they hold before it is lost and after it is rebuilt.
  - windows.steady.requests.runs.latency.p99 < 300ms
  - windows.rebuilt.requests.runs.latency.p99 < 300ms
  - windows.steady.checks.ranked.share >= 99.95%
  - windows.rebuilt.checks.ranked.share >= 99.95%
  - windows.steady.requests.pages.successRate >= 99.9%
  - windows.rebuilt.requests.pages.successRate >= 99.9%
  - windows.steady.checks.freshTop.share >= 99.9%
  - windows.rebuilt.checks.freshTop.share >= 99.9%
  - undisturbed.checks.ranked.share >= 99.95%
  - undisturbed.requests.pages.successRate >= 99.9%
  - windows.steady.deliveryAge.max < 2s
  - windows.rebuilt.deliveryAge.max < 2s
  # Pages past the top 100 are refused from the kill until the rebuild ends, which has 30% of the run to happen in.
  - requests.pages.successRate >= 70%
  # Five minutes to rebuild, and ten until service is back.
  - checks.rebuildMs.total < 300000
  - checks.outageMs.total < 600000
  - recoveryTime < 10min
  - checks.boardEqualsModel.failed == 0
  - checks.topEqualsModel.failed == 0
  - checks.acceptedLogged.failed == 0
  - checks.impossibleNotLogged.failed == 0
  - checks.rightReceipt.failed == 0
  - checks.pageInOrder.failed == 0
designTargets:
  - amplification.inputsPerSecond >= 35000
