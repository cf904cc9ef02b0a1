# yaml-language-server: $schema=./scenario.schema.json
name: counter
description: 50,000 clicks a second become one total a second for 2,000 viewers, while the aggregator and a service die.
duration: 39s
# A total is about 100 bytes, so a viewer with 4 KB unread is slow, and is sent only the newest.
target: { stack: counter, gateways: 20, batch: 100, maxUnreadBytes: 4KB }
topics: { name: "link-{{index}}", latestOnly: true }
requests:
  - { name: clicks, rate: 500/s }
# The link is already busy when the crowd comes, so that cold processes are not what is measured.
viewers:
  - { name: watching, count: 1980, at: 4s, over: 4s }
  - { name: tunnel, count: 20, at: 4s, link: { stall: { at: 6s, for: 6s } } }
faults:
  - { at: 13s, kill: aggregator, for: 2s }
  - { at: 26s, kill: analytics, for: 4s }
windows:
  serviceDown: { from: 26s, until: 32s }
budgets:
  - undisturbed.deliveryAge.p99 < 500ms
  - windows.serviceDown.deliveryAge.p99 < 500ms
  - requests.clicks.successRate == 100%
  - amplification.betweenServersPerSecond <= 20
  - amplification.toViewersPerSecond <= 2000 when viewers.planned <= 2000
  # The clicks scale with the crowd, and each gateway gets a total a second however few they are.
  - amplification.betweenServersPerInput < 0.005 when viewers.planned >= 200
  - checks.neverBackwards.failed == 0
  - checks.clicksLogged.failed == 0
  - checks.exactTotal.failed == 0
  - checks.servicesReadAll.failed == 0
  # A slow viewer is coalesced, and not dropped.
  - groups.tunnel.deliveries.superseded > 0 when groups.tunnel.viewers.planned >= 10
  - slowDrops == 0
designTargets:
  - amplification.inputsPerSecond >= 50000
