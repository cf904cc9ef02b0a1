# yaml-language-server: $schema=./scenario.schema.json
name: feed
description: Ranked feeds through a famous author's burst and slow reads on a cold cache. The design has 2,604 opens and 174 posts a second.
duration: 42s
target: { stack: feed, gateways: 1, readers: 2000 }
topics: { name: new-posts }
requests:
  # The design's 15 opens to a post, which the cache's hit rate follows from.
  - { name: open, rate: 1200/s, connections: 512 }
  - { name: post, rate: 80/s }
  - { name: famousPost, rate: 100/min, at: 6s, until: 24s }
  - { name: coldOpen, rate: 90/s, at: 24s }
viewers:
  - { name: following, count: 1000, over: 4s }
windows:
  burst: { from: 6s, until: 24s }
  cold: { from: 24s, until: 42s }
budgets:
  - checks.noRepeats.failed == 0
  - checks.impressionsLogged.failed == 0
  - checks.listsComplete.failed == 0
  - requests.post.ownWrites.missed == 0
  - requests.open.successRate == 100%
  - requests.post.successRate == 100%
  # Empty pages would repeat nothing.
  - checks.pageSize.mean >= 29
  - checks.famousPostsShown.total > 0
  - checks.cacheHits.share >= 99.7%
  # 400 followers, and the author's own list and outbox.
  - checks.writesPerPost.mean <= 402
  # The famous author's burst delays nobody else.
  - windows.burst.requests.open.latency.p99 < 300ms
  - windows.burst.requests.post.latency.p99 < 300ms when windows.burst.requests.post.count >= 100
  - windows.burst.checks.fanOutMs.mean < 150
  # Nor do cold reads. Without this, a backlog that began after the burst would pass.
  - windows.cold.requests.open.latency.p99 < 300ms
  - deliveryAge.p99 < 2s
  # 0.9% and 26% are predicted. The margins allow for chance in a third of this run's samples, and no fewer.
  - checks.slowPages.share < 4.5% when checks.slowPages.count >= 300
  - checks.slowPagesUnhedged.share > 11% when checks.slowPagesUnhedged.count >= 150
  - checks.slowPagesUnhedged.share < 43% when checks.slowPagesUnhedged.count >= 150
# The inputs are posts.
designTargets:
  - amplification.inputsPerSecond >= 174
