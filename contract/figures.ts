/** Every figure of a result, by its path. Reports list figures in this order. A `*` stands for a name or an index. */

import { COMPONENT_FIGURES } from './component-figures.ts';
import { type Declaration, declarer, type RequestOrCheck, type Samples } from './figure-declaration.ts';

const count = declarer('number', 'count');
/** It is null where there were no samples or the target gives no way to measure it, as times and shares are. */
const optionalCount = declarer('nullable', 'count');
const time = declarer('nullable', 'ms');
const share = declarer('nullable', 'share');
const latency = declarer('latency', 'ms');

const samples = (lack: string, ...anyOf: string[]): Samples => ({ anyOf, lack });
/** The peak is sampled now and then, so a short window may show its viewers only by what they did. */
export const VIEWERS = samples('no viewer was connected', 'viewers.peak', 'viewers.joined', 'deliveryAge.count');
export const OWED = samples('no event was owed', 'deliveries.expected', 'deliveryAge.count');
const ARRIVED = samples('no event arrived', 'deliveries.delivered', 'deliveries.recovered', 'deliveries.superseded');
const SENT = samples('no event was sent', 'events.accepted', 'events.refused', 'events.unknown');
const PLANNED = samples('no event was planned', 'events.planned');

/** Whether any viewer got in, among those that these figures are of. */
export function hasServed(figures: {
  viewers: { peak: number; joined: number };
  deliveries: { delivered: number };
  resyncTime: { count: number };
}): boolean {
  return figures.viewers.peak + figures.viewers.joined + figures.deliveries.delivered + figures.resyncTime.count > 0;
}

const SEQUENCED = {
  requires: 'sequences',
  needs: OWED,
  whyNull: 'this run could not tell one event from another. Give the events a number, and set target.fields.sequence',
} as const;
const DEFECT = { worse: 'any', mustBeZero: 'always', compared: true } as const;
const SYSTEM_DEFECT = { worse: 'any', mustBeZero: 'ifMeasured', excuse: 'never' } as const;

/** These are given for the whole run, and for each group, gateway and window. */
export const VIEWER_FIGURES = {
  'viewers.planned': count('Planned viewers', 'Joins that the run was to make.', {
    worse: 'neither',
    metric: 'planned_viewers',
  }),
  'viewers.joined': count('Viewers that joined', 'Joins that ended with a live viewer.', {
    counter: 'joined',
    worse: 'less',
    metric: 'joins_total{outcome="joined"}',
  }),
  'viewers.failed': count('Failed joins', 'Joins that were not live within joinTimeout.', {
    ...DEFECT,
    counter: 'failedJoins',
    needs: samples('no viewer joined', 'viewers.joined'),
    causes: 'connectFailures',
    metric: 'joins_total{outcome="failed"}',
  }),
  'viewers.peak': count('Peak viewers', 'The most viewers connected at once.', { worse: 'less', isHeadline: true }),
  failedConnects: optionalCount('Failed connects', 'Attempts to connect that ended before the viewer was subscribed.', {
    isAdded: true,
    needs: VIEWERS,
    isHighlighted: true,
    causes: 'connectFailures',
    metric: 'connect_failures_total',
  }),
  gaveUp: optionalCount(
    'Viewers that gave up',
    "Viewers that stayed away, as their protocol's standard client would.",
    {
      counter: 'gaveUp',
      isAdded: true,
      needs: VIEWERS,
      isHighlighted: true,
      metric: 'gave_up_viewers_total',
    },
  ),

  'deliveries.expected': optionalCount('Deliveries owed', 'The sum of delivered, recovered, superseded and lost.', {
    ...SEQUENCED,
    atEnd: 'settled',
    worse: 'neither',
  }),
  'deliveries.delivered': count('Deliveries on the stream', "Owed events that came on the viewer's stream.", {
    counter: 'delivered',
    worse: 'less',
    needs: OWED,
    metric: 'deliveries_total{outcome="delivered"}',
  }),
  'deliveries.recovered': optionalCount('Recovered deliveries', 'Owed events that came by a snapshot or a replay.', {
    ...SEQUENCED,
    counter: 'recovered',
    metric: 'deliveries_total{outcome="recovered"}',
  }),
  'deliveries.superseded': optionalCount('Superseded deliveries', 'Owed events that a newer value replaced.', {
    ...SEQUENCED,
    counter: 'superseded',
    metric: 'deliveries_total{outcome="superseded"}',
  }),
  'deliveries.lost': optionalCount('Lost deliveries', 'Owed events that had not come by the end of the drain.', {
    ...SEQUENCED,
    ...DEFECT,
    counter: 'lost',
    atEnd: 'only',
    isHeadline: true,
    metric: 'deliveries_total{outcome="lost"}',
  }),
  'deliveries.duplicated': optionalCount('Duplicated deliveries', 'Events that came to a viewer again.', {
    ...SEQUENCED,
    ...DEFECT,
    counter: 'duplicated',
    excuse: 'never',
    needs: ARRIVED,
    metric: 'delivery_anomalies_total{kind="duplicated"}',
  }),
  'deliveries.reordered': optionalCount('Deliveries out of order', 'Events that came after a later one.', {
    ...SEQUENCED,
    ...DEFECT,
    counter: 'reordered',
    excuse: 'never',
    needs: ARRIVED,
    metric: 'delivery_anomalies_total{kind="reordered"}',
  }),
  'deliveries.misrouted': optionalCount('Misrouted deliveries', 'Events of a topic that the viewer did not hold.', {
    ...DEFECT,
    isAdded: true,
    // A pause of the generator can make an event of a topic that was just given up look late.
    excuse: 'withSwitches',
    needs: VIEWERS,
    needsInRun: OWED,
    whyNull:
      "this run could not tell which topic an event was for. For a target of your own, name the topic in the event's body, or set target.fields.topic",
    isHeadline: true,
    metric: 'delivery_anomalies_total{kind="misrouted"}',
  }),
  'deliveries.corrupted': optionalCount('Corrupted deliveries', 'Events with a written value changed or missing.', {
    ...DEFECT,
    isAdded: true,
    atEnd: 'settled',
    excuse: 'never',
    needs: ARRIVED,
    whyNull:
      'this run could not compare events with what was written, which takes a JSON body of its own and no decode',
    isHeadline: true,
    metric: 'delivery_anomalies_total{kind="corrupted"}',
  }),

  deliveryAge: latency('Delivery age', 'From when an event was due until a viewer had it, or the drain ended.', {
    series: 'deliveryAge',
    error: 'age',
    isHeadline: true,
    compared: ['p50', 'p99'],
    metric: 'delivery_age_seconds',
  }),
  arrivedAge: latency('Age of what arrived', 'Delivery age, without the lost events.', {
    series: 'arrivedAge',
    isAdded: true,
    error: 'age',
    isHeadline: true,
    metric: 'arrived_age_seconds',
  }),
  joinTime: latency('Join time', 'From when a join was due until the viewer was live.', {
    series: 'joinTime',
    error: 'lag',
    isHeadline: true,
    compared: ['p99'],
    metric: 'join_duration_seconds',
  }),
  switchTime: latency('Switch time', 'From asking for a new topic until the viewer was live on it.', {
    series: 'switchTime',
    isAdded: true,
    error: 'lag',
    isHeadline: true,
    shownWith: 'switches.total',
    compared: ['p99'],
    metric: 'switch_duration_seconds',
  }),
  resyncTime: latency('Resync time', 'From a disconnect, gap or correction until the viewer was live again.', {
    series: 'resyncTime',
    error: 'lag',
    metric: 'resync_duration_seconds',
  }),

  wrongState: optionalCount(
    'Subscriptions with a wrong picture',
    'Subscriptions, one for each topic of a viewer, whose final state was not that of the log.',
    {
      ...DEFECT,
      atEnd: 'only',
      isHeadline: true,
      metric: 'wrong_state_viewers',
    },
  ),
  silences: optionalCount('Silences', "Times that a viewer's topic was quiet for longer than target.maxSilence.", {
    counter: 'silences',
    requires: 'silences',
    needs: VIEWERS,
    mustBeZero: 'ifMeasured',
    metric: 'silences_total',
  }),
  'switches.total': optionalCount('Switches of topic', 'Times that a viewer swapped one topic for another.', {
    counter: 'switches',
    requires: 'switches',
    isAdded: true,
    worse: 'neither',
    needs: VIEWERS,
    metric: 'switches_total',
  }),
  'switches.failed': optionalCount('Failed switches', 'Switches that were not live within joinTimeout.', {
    ...DEFECT,
    counter: 'failedSwitches',
    requires: 'switches',
    isAdded: true,
    needs: samples('no viewer switched topics', 'switches.total'),
    mustBeZero: 'ifMeasured',
    shownWith: 'switches.total',
    metric: 'switch_failures_total',
  }),

  'resyncs.total': count('Resyncs', 'Times that a viewer had to catch up.', { needs: VIEWERS, isHeadline: true }),
  'resyncs.gap': optionalCount('Resyncs after a gap', 'Resyncs because a sequence was skipped.', {
    counter: 'resync:gap',
    requires: 'gaps',
    needs: VIEWERS,
    mustBeZero: 'undisturbed',
    metric: 'resyncs_total{cause="gap"}',
  }),
  'resyncs.reconnect': count('Resyncs after a reconnect', 'Resyncs because a connection ended.', {
    counter: 'resync:reconnect',
    needs: VIEWERS,
    metric: 'resyncs_total{cause="reconnect"}',
  }),
  'resyncs.correction': count('Resyncs after a correction', 'Resyncs because an earlier event was corrected.', {
    counter: 'resync:correction',
    needs: VIEWERS,
    metric: 'resyncs_total{cause="correction"}',
  }),
  'resyncs.perViewerMinute': optionalCount('Resyncs per viewer-minute', 'Resyncs for each minute that was watched.', {
    needs: VIEWERS,
  }),

  'resumes.worked': optionalCount('Resumes that worked', 'Times that the server went on where a viewer had left off.', {
    counter: 'resume:worked',
    isAdded: true,
    worse: 'neither',
    needs: VIEWERS,
    metric: 'resumes_total{outcome="worked"}',
  }),
  'resumes.failed': optionalCount('Failed resumes', 'Times that a viewer asked to resume and the server would not.', {
    counter: 'resume:failed',
    isAdded: true,
    needs: samples('no viewer asked to resume', 'resumes.worked', 'resumes.failed'),
    isHighlighted: true,
    metric: 'resumes_total{outcome="failed"}',
  }),

  'snapshots.requests': count('Snapshot requests', 'Snapshot requests that were answered.', {
    needs: VIEWERS,
    metric: 'snapshot_requests_total',
  }),
  'snapshots.failed': count('Failed snapshot requests', 'Snapshot requests that brought no snapshot.', {
    counter: 'snapshot:failed',
    worse: 'any',
    needs: samples('no snapshot was asked for', 'snapshots.requests'),
    causes: 'snapshotFailures',
    metric: 'snapshot_failures_total',
  }),
  'snapshots.originFetches': optionalCount('Fetches from the origin', 'Snapshot requests that missed the cache.', {
    metric: 'snapshot_origin_fetches_total',
  }),
  'snapshots.hitRate': share('Snapshot hit rate', 'The share of snapshot requests that spared the origin.', {
    worse: 'less',
    isHeadline: true,
    compared: true,
  }),

  slowDrops: optionalCount('Slow viewers dropped', 'Viewers that the target dropped for reading too slowly.', {
    counter: 'slowDrops',
    requires: 'slowDrops',
    needs: VIEWERS,
    isHeadline: true,
    metric: 'slow_drops_total',
  }),
  disconnects: count('Unplanned disconnects', 'Connections that ended when the scenario did not end them.', {
    counter: 'disconnects',
    needs: VIEWERS,
    mustBeZero: 'undisturbed',
    causes: 'disconnects',
    metric: 'disconnects_total',
  }),
};

/** These are given for the whole run and for each window. */
export const PUBLISH_FIGURES = {
  'events.planned': optionalCount('Planned events', 'Events that the run was to publish.', {
    counter: 'event:planned',
    requires: 'publishes',
    worse: 'neither',
  }),
  'events.accepted': optionalCount('Accepted publishes', 'Events that the target accepted.', {
    counter: 'event:accepted',
    requires: 'publishes',
    worse: 'less',
    needs: PLANNED,
    metric: 'events_total{outcome="accepted"}',
  }),
  'events.refused': optionalCount('Refused publishes', 'Events that the target refused.', {
    counter: 'event:refused',
    requires: 'publishes',
    needs: SENT,
    mustBeZero: 'undisturbed',
    isHighlighted: true,
    causes: 'publishFailures',
    metric: 'events_total{outcome="refused"}',
  }),
  'events.unknown': optionalCount('Publishes of unknown outcome', 'Events that were sent and never answered.', {
    counter: 'event:unknown',
    requires: 'publishes',
    needs: SENT,
    isHighlighted: true,
    metric: 'events_total{outcome="unknown"}',
  }),
  'events.unsent': optionalCount('Events never sent', 'Events that never left the publisher.', {
    counter: 'event:unsent',
    requires: 'publishes',
    isAdded: true,
    worse: 'any',
    excuse: 'generatorsOwn',
    needs: PLANNED,
    metric: 'events_total{outcome="unsent"}',
  }),
  publishWait: latency('Wait to publish', 'From when a publish was due until the target accepted it.', {
    series: 'publishWait',
    error: 'publish',
    metric: 'publish_wait_seconds',
  }),
};

const OF_TLS = { requires: 'tls', isAdded: true, whyNull: 'no TLS handshake was completed' } as const;

/** The handshakes of viewers, snapshots and requests. These are given for the whole run. */
export const TLS_FIGURES = {
  'tlsHandshakes.full': optionalCount('Full TLS handshakes', 'TLS handshakes that began a new session.', {
    ...OF_TLS,
    counter: 'tls:full',
    metric: 'tls_handshakes_total{kind="full"}',
  }),
  'tlsHandshakes.resumed': optionalCount('Resumed TLS handshakes', 'TLS handshakes that resumed an earlier session.', {
    ...OF_TLS,
    counter: 'tls:resumed',
    worse: 'less',
    metric: 'tls_handshakes_total{kind="resumed"}',
  }),
};

const OF_GENERATOR = { excuse: 'generatorsOwn' } as const;
const OF_FAILOVER = {
  error: 'recovery',
  isAdded: true,
  whyNull:
    'no viewer was touched, and the run published no event during the fault that could have shown a stale picture',
} as const;
const OF_CHECK = { atEnd: 'settled' } as const;
const PER_INPUT = { excuse: 'withUnofferedLoad' } as const;

export const FIGURES = {
  ...VIEWER_FIGURES,
  ...PUBLISH_FIGURES,
  ...TLS_FIGURES,
  'tags.*.deliveryAge': latency('Delivery age of a *', 'The delivery age of events with one tag.', {
    series: 'tag:*',
    error: 'age',
    metric: 'tag_delivery_age_seconds',
  }),

  'requests.*.count': count('Requests named *', 'Requests or writes that were made.', { worse: 'neither' }),
  'requests.*.failed': optionalCount('Failed * requests', 'Requests or writes that did not succeed.', {
    worse: 'any',
    mustBeZero: 'undisturbed',
    successShare: 'successRate',
  }),
  'requests.*.successRate': share('Success rate of *', 'The share of requests or writes that succeeded.', {
    worse: 'less',
    isIndependentOfLoad: true,
  }),
  'requests.*.latency': latency('Latency of *', 'From when a request was due until its reply or its failure.', {
    series: 'request:*',
    error: 'lag',
    metric: 'request_duration_seconds',
  }),
  'requests.*.ownWrites.checked': count('Own * writes looked for', 'Writes that their writer looked for.'),
  'requests.*.ownWrites.missed': optionalCount('Own * writes missed', 'Writes that their writer did not see.', {
    atEnd: 'settled',
    mustBeZero: 'undisturbed',
    appliesTo: ({ ownWrites }: RequestOrCheck) => (ownWrites?.checked ?? 0) > 0,
    metric: 'own_writes_missed_total',
  }),
  'requests.*.ownWrites.seenAfter': latency(
    'Time to see an own * write',
    'From when a write was due until its writer saw it, or gave up.',
    { series: 'ownWrite:*', error: 'lag', metric: 'own_write_seconds' },
  ),

  'checks.*.count': count('Samples of *', 'Samples of a named check.', {
    ...OF_CHECK,
    worse: 'neither',
    metric: 'check_samples_total',
  }),
  'checks.*.failed': optionalCount('Breaches of *', 'Samples that broke a check of the kind "rule".', {
    ...OF_CHECK,
    worse: 'any',
    excuse: 'withUnofferedLoad',
    mustBeZero: 'always',
    appliesTo: ({ kind }: RequestOrCheck) => kind === 'rule',
    metric: 'check_failures_total',
  }),
  'checks.*.share': share('Share of *', 'The share of samples that were true, for the kind "share".', OF_CHECK),
  'checks.*.mean': optionalCount('Mean of *', 'The mean of the samples, for the kind "amount".', OF_CHECK),
  'checks.*.total': optionalCount('Total of *', 'The sum of the samples, for the kind "amount".', OF_CHECK),
  'checks.*.predicted': optionalCount('Prediction for *', "What the design expects of a check's share or mean.", {
    ...OF_CHECK,
    metric: 'check_predicted',
  }),

  'faults.*.plannedAt': declarer('number', 'ms')('Planned start', 'When the fault was due.', { worse: 'neither' }),
  'faults.*.beganAt': time('Start', 'When the fault began.', { worse: 'neither' }),
  'faults.*.endedAt': time('End', 'When the fault was healed.', { worse: 'neither' }),
  'faults.*.viewersTouched': optionalCount('Viewers touched', 'Viewers that the fault reached.', {
    worse: 'neither',
    metric: 'fault_viewers_touched',
  }),
  'faults.*.failoverTime': time(
    'Failover time',
    'From the beginning of the fault until the last viewer on a healthy link stopped having a stale picture.',
    { ...OF_FAILOVER, metric: 'fault_failover_seconds' },
  ),
  'faults.*.recoveryTime': time(
    'Recovery time after a fault',
    'From the healing of the fault until every viewer on a healthy link had the right picture.',
    { error: 'recovery', metric: 'fault_recovery_seconds' },
  ),
  'faults.*.lost': optionalCount(
    'Lost deliveries',
    'Deliveries that were due during a fault or its recovery, and never came to viewers on a healthy link.',
    { isAdded: true, atEnd: 'only', worse: 'any', metric: 'fault_lost_deliveries' },
  ),
  failoverTime: time('Failover time', "The longest of the faults' failover times.", {
    ...OF_FAILOVER,
    shownWith: 'failoverTime',
    compared: true,
  }),
  recoveryTime: time('Recovery time after a fault', "The slowest of the faults' recoveries.", { error: 'recovery' }),
  unreachableGateways: optionalCount(
    'Gateways that took no viewer',
    'URLs, or addresses of one, where connects failed outside faults and no viewer ever got in.',
    {
      isAdded: true,
      worse: 'any',
      atEnd: 'only',
      mustBeZero: 'ifMeasured',
      causes: 'connectFailures',
      whyNull: 'it needs a target of your own with several URLs or addresses',
      metric: 'unreachable_gateways',
    },
  ),
  chatter: count(
    'Other messages',
    'Messages that were passed over, such as heartbeats and the last events of a topic just left.',
    {
      needs: VIEWERS,
    },
  ),

  'httpLoad.requests': count('HTTP requests', 'Requests of the plain HTTP load.', { worse: 'less' }),
  'httpLoad.perSecond': count('HTTP requests a second', 'The mean rate of the plain HTTP load.', { worse: 'less' }),
  'httpLoad.errors': count('HTTP errors', 'Requests of the plain HTTP load that failed.', {
    needs: samples('no request was made', 'httpLoad.requests'),
    mustBeZero: 'ifMeasured',
  }),
  'httpLoad.originFetches': optionalCount('HTTP fetches from the origin', 'Plain HTTP requests that missed the cache.'),
  'httpLoad.hitRate': share('HTTP hit rate', 'The share of plain HTTP requests that spared the origin.', {
    worse: 'less',
  }),
  'httpLoad.latency': declarer('percentiles', 'ms')('HTTP latency', 'How long a plain HTTP request took.'),

  'system.peakUnreadBytes': declarer('nullable', 'bytes')(
    'Most data left unread',
    'The most that the target reported holding for viewers that had not read it.',
    { needs: VIEWERS },
  ),
  'system.foldDivergences': optionalCount(
    'States that differ from the log',
    "Times that the target's running state differed from a fresh fold of its log.",
    SYSTEM_DEFECT,
  ),
  'system.logMismatches': optionalCount(
    'Events misplaced in the log',
    "Accepted events that are not in the target's log at their sequence, or are in it twice.",
    { ...SYSTEM_DEFECT, atEnd: 'settled' },
  ),
  'system.crashes': optionalCount('Crashes', 'Components that exited when no fault told them to.', SYSTEM_DEFECT),

  ...COMPONENT_FIGURES,

  'amplification.inputs': optionalCount('Inputs', 'Inputs that the target took.', {
    metric: 'system_messages_total{stage="input"}',
  }),
  'amplification.betweenServers': optionalCount('Messages between servers', "Messages among the target's servers.", {
    metric: 'system_messages_total{stage="between_servers"}',
  }),
  'amplification.toViewers': optionalCount('Messages to viewers', 'Events that the target sent to viewers.', {
    metric: 'system_messages_total{stage="to_viewers"}',
  }),
  'amplification.inputsPerSecond': optionalCount('Inputs a second', 'The mean rate of inputs.', { worse: 'less' }),
  'amplification.betweenServersPerSecond': optionalCount(
    'Messages between servers a second',
    'The mean rate of messages between servers.',
  ),
  'amplification.toViewersPerSecond': optionalCount('Messages to viewers a second', 'The mean rate of events sent.'),
  'amplification.betweenServersPerInput': optionalCount(
    'Messages between servers per input',
    'Messages between servers, divided by inputs.',
    PER_INPUT,
  ),
  'amplification.toViewersPerInput': optionalCount(
    'Messages to viewers per input',
    'Events sent to viewers, divided by inputs.',
    PER_INPUT,
  ),

  'generator.lag': latency('Generator lag', "How late the generator's own work was.", {
    ...OF_GENERATOR,
    series: 'lag',
    error: 'lag',
    metric: 'generator_lag_seconds',
  }),
  'generator.cpuSeconds': optionalCount('Generator CPU seconds', 'CPU time of the controller, workers and proxies.', {
    ...OF_GENERATOR,
    metric: 'generator_cpu_seconds_total',
  }),
  'generator.peakMemoryBytes': declarer('nullable', 'bytes')(
    'Generator peak memory',
    'The most memory that the generator held.',
    OF_GENERATOR,
  ),
  'generator.workers': count('Workers', 'Processes that ran viewers.', { ...OF_GENERATOR, worse: 'neither' }),
  'generator.clockError': time(
    'Clock error',
    'How far a clock that stamps events may be from the one that reads them.',
    OF_GENERATOR,
  ),
  'generator.proxyLag': time('Longest lag of a proxy', 'The longest that a proxy was too busy to pass anything on.', {
    ...OF_GENERATOR,
    isAdded: true,
  }),
  'generator.publishQueue': time(
    'Longest in the publish queue',
    "The longest that an event waited in the publisher's own queue, leaving out the time behind a target's stall.",
    { ...OF_GENERATOR, isAdded: true, metric: 'publish_queue_max_seconds' },
  ),
};

export type FigureName = keyof typeof FIGURES;

/** The entries of a table whose declarations have these traits. */
export type Having<Table, Wanted> = { [Name in keyof Table as Table[Name] extends Wanted ? Name : never]: Table[Name] };

export function declarationsIn<Table extends Record<string, Declaration>>(
  table: Table,
): [keyof Table & string, Declaration][] {
  return Object.entries(table);
}

/** A group within `undisturbed` has only the figures that must be 0 there. */
export const UNDISTURBED_GROUP_FIGURES = Object.fromEntries(
  declarationsIn(VIEWER_FIGURES).filter(([, { mustBeZero }]) => mustBeZero === 'undisturbed'),
) as Having<typeof VIEWER_FIGURES, { mustBeZero: 'undisturbed' }>;
