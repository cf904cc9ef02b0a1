import type { CheckFigures, Figures, Judgement, Measurements } from '../../contract/result.ts';
import type { Scope } from '../../loadgen/tally/scope.ts';
import type { Series } from '../../loadgen/tally/tally.ts';
import type { Family, Labels, Sample } from './family.ts';

/** A run at the moment of a scrape. */
export interface RunView {
  readonly scenarioName: string;
  readonly isFinal: boolean;
  readonly figures: Measurements;
  readonly judgement: Judgement;
  readonly connected: number;
  readonly all: Scope;
  readonly groups: ReadonlyMap<string, Scope>;
  readonly gateways: ReadonlyMap<string, Scope>;
}

type Read = (view: RunView) => Sample[];

export const RUN_PREFIX = 'grandstand_run_';

/** Figures that only the end of the drain settles. Before it, a budget on one has not passed. */
const SETTLED_AT_END = /\.lost\b|deliveries\.(expected|corrupted)|wrongState|logMismatches|checks\.|ownWrites\.missed/;
const VERDICTS = ['pass', 'fail', 'inconclusive'] as const;
const BUDGET_STATES = [...VERDICTS, 'pending', 'not_checked'] as const;

const counter = (name: string, help: string, read: Read): Family<RunView> => ({ type: 'counter', name, help, read });
const gauge = (name: string, help: string, read: Read): Family<RunView> => ({ type: 'gauge', name, help, read });

function histogram(
  name: string,
  help: string,
  series: Series,
  scopes: (view: RunView) => (readonly [Labels, Scope])[],
): Family<RunView> {
  return {
    type: 'histogram',
    name,
    help,
    read: (view) => scopes(view).map(([labels, scope]) => [labels, scope.histograms.get(series)?.measured]),
  };
}

const groupScopes = ({ groups }: RunView): [Labels, Scope][] => [...groups].map(([group, scope]) => [{ group }, scope]);

function split(label: string, values: Readonly<Record<string, number | null>>): Sample[] {
  return Object.entries(values).map(([key, value]) => [{ [label]: key }, value]);
}

function per(label: 'group' | 'gateway', read: (figures: Figures, view: RunView) => Sample[] | number | null): Read {
  return (view) =>
    Object.entries(view.figures[`${label}s`]).flatMap(([name, figures]) => {
      const found = read(figures, view);
      const samples: Sample[] = Array.isArray(found) ? found : [[{}, found]];
      return samples.map(([labels, value]): Sample => [{ [label]: name, ...labels }, value]);
    });
}

function perRequest(name: string, help: string, kind: 'request' | 'ownWrite'): Family<RunView> {
  return {
    type: 'histogram',
    name,
    help,
    read: ({ figures, all }) =>
      Object.keys(figures.requests).map((request) => [{ request }, all.histograms.get(`${kind}:${request}`)?.measured]),
  };
}

function perCheck(read: (figures: CheckFigures) => number | null): Read {
  return ({ figures }) => Object.entries(figures.checks).map(([check, each]) => [{ check }, read(each)]);
}

function oneOf(label: string, choices: readonly string[], chosen: string, labels: Labels = {}): Sample[] {
  return choices.map((choice) => [{ ...labels, [label]: choice }, Number(choice === chosen)]);
}

function budgetStates({ judgement, isFinal }: RunView): Sample[] {
  // A rule that is written twice must still be one series.
  const verdicts = new Map(judgement.budgets.map(({ rule, verdict }) => [rule, verdict]));
  return [...verdicts].flatMap(([rule, verdict]) => {
    const isPending = !isFinal && (verdict === null || (verdict !== 'fail' && SETTLED_AT_END.test(rule)));
    return oneOf('state', BUDGET_STATES, isPending ? 'pending' : (verdict ?? 'not_checked'), { rule });
  });
}

const resyncs = ({ resyncs: { gap, reconnect, correction } }: Figures): Sample[] =>
  split('cause', { gap, reconnect, correction });

/** Every label's values come from the scenario or from a fixed list, and none from a viewer, topic or server. */
export const RUN_FAMILIES: readonly Family<RunView>[] = [
  gauge('info', 'Names the scenario.', ({ scenarioName }) => [[{ scenario: scenarioName }, 1]]),
  gauge('finished', '1 once the figures are final.', ({ isFinal }) => [[{}, Number(isFinal)]]),
  gauge('verdict', '1 for the verdict. Absent until the run has finished.', ({ isFinal, judgement }) =>
    isFinal ? oneOf('verdict', VERDICTS, judgement.verdict) : [],
  ),
  gauge('budget_state', "1 for each budget's state, on the figures so far.", budgetStates),

  gauge('viewers', 'Viewers connected now.', ({ connected, isFinal }) => [[{}, isFinal ? 0 : connected]]),
  gauge(
    'planned_viewers',
    'Joins that the whole run is to make.',
    per('group', ({ viewers }) => viewers.planned),
  ),
  counter(
    'joins_total',
    'Joins, by how they ended.',
    per('group', ({ viewers: { joined, failed } }) => split('outcome', { joined, failed })),
  ),
  histogram('join_duration_seconds', 'From when a join was due until it was live.', 'joinTime', groupScopes),
  counter(
    'switches_total',
    'Changes of topic.',
    per('group', ({ switches }) => switches.total),
  ),
  counter(
    'switch_failures_total',
    'Changes of topic that were not live within joinTimeout.',
    per('group', ({ switches }) => switches.failed),
  ),
  histogram('switch_duration_seconds', 'From asking for a new topic until it was live.', 'switchTime', (view) =>
    view.figures.switches.total === null ? [] : groupScopes(view),
  ),

  counter('events_total', 'Publishes, by their fate.', ({ figures: { events } }) =>
    split('outcome', {
      accepted: events.accepted,
      refused: events.refused,
      unknown: events.unknown,
      unsent: events.unsent,
    }),
  ),
  histogram('publish_wait_seconds', 'From when a publish was due until it was accepted.', 'publishWait', ({ all }) => [
    [{}, all],
  ]),

  counter(
    'deliveries_total',
    'Events owed to viewers, by how each ended. "lost" is absent until the run has finished.',
    per('group', ({ deliveries: { delivered, recovered, superseded, lost } }, { isFinal }) =>
      split('outcome', { delivered, recovered, superseded, lost: isFinal ? lost : null }),
    ),
  ),
  counter(
    'delivery_anomalies_total',
    'Events that came twice, after a later one, to a viewer of another topic, or changed.',
    per('group', ({ deliveries: { duplicated, reordered, misrouted, corrupted } }) =>
      split('kind', { duplicated, reordered, misrouted, corrupted }),
    ),
  ),
  gauge(
    'wrong_state_viewers',
    'Viewers whose final state was wrong. Absent until the run has finished.',
    per('group', ({ wrongState }, { isFinal }) => (isFinal ? wrongState : null)),
  ),
  histogram('delivery_age_seconds', 'From when an event was due until a viewer had it.', 'deliveryAge', groupScopes),
  {
    type: 'histogram',
    name: 'arrived_age_seconds',
    help: 'Delivery age, without the lost events.',
    // A scope keeps the two apart only once it has lost something.
    read: (view) =>
      groupScopes(view).map(([labels, { histograms }]) => [
        labels,
        (histograms.get('arrivedAge') ?? histograms.get('deliveryAge'))?.measured,
      ]),
  },
  histogram('gateway_delivery_age_seconds', 'Delivery age, by gateway.', 'deliveryAge', ({ gateways }) =>
    [...gateways].map(([gateway, scope]) => [{ gateway }, scope]),
  ),
  {
    type: 'histogram',
    name: 'tag_delivery_age_seconds',
    help: 'Delivery age of tagged events, such as wickets.',
    read: ({ figures, all }) =>
      Object.keys(figures.tags).map((tag) => [{ tag }, all.histograms.get(`tag:${tag}`)?.measured]),
  },

  counter('resyncs_total', 'Resyncs, by cause.', per('group', resyncs)),
  counter('gateway_resyncs_total', 'Resyncs, by gateway and cause.', per('gateway', resyncs)),
  histogram('resync_duration_seconds', 'From the cause of a resync until it was live.', 'resyncTime', groupScopes),
  counter(
    'snapshot_requests_total',
    'Snapshot requests that were answered.',
    per('group', ({ snapshots }) => snapshots.requests),
  ),
  counter(
    'snapshot_origin_fetches_total',
    'Snapshot requests that caused a fetch from the origin.',
    per('group', ({ snapshots }) => snapshots.originFetches),
  ),
  counter(
    'snapshot_failures_total',
    'Snapshot requests that failed.',
    per('group', ({ snapshots }) => snapshots.failed),
  ),
  counter(
    'disconnects_total',
    'Connections that ended unplanned.',
    per('group', ({ disconnects }) => disconnects),
  ),
  counter(
    'slow_drops_total',
    'Viewers that the target evicted as too slow.',
    per('group', ({ slowDrops }) => slowDrops),
  ),
  counter(
    'silences_total',
    'Silences longer than target.maxSilence, for each viewer.',
    per('group', ({ silences }) => silences),
  ),

  counter('requests_total', 'Scheduled requests and writes, by how they ended.', ({ figures }) =>
    Object.entries(figures.requests).flatMap(([request, { count, failed }]): Sample[] => [
      [{ request, outcome: 'succeeded' }, count - (failed ?? 0)],
      [{ request, outcome: 'failed' }, failed ?? 0],
    ]),
  ),
  perRequest('request_duration_seconds', 'From when a request was due until its reply.', 'request'),
  perRequest('own_write_seconds', 'From when a write was due until its writer saw it, or gave up.', 'ownWrite'),
  counter('own_writes_missed_total', 'Writes that their writer did not see.', ({ figures }) =>
    Object.entries(figures.requests).map(([request, { ownWrites }]) => [{ request }, ownWrites.missed]),
  ),
  counter(
    'check_samples_total',
    'Samples of each named check.',
    perCheck(({ count }) => count),
  ),
  counter(
    'check_failures_total',
    'Breaches of each named rule.',
    perCheck(({ failed }) => failed),
  ),
  gauge(
    'check_value',
    "Each named share, and each named amount's mean.",
    perCheck(({ share, mean }) => share ?? mean),
  ),
  gauge(
    'check_predicted',
    'What the design expects of that value.',
    perCheck(({ predicted }) => predicted),
  ),
  counter(
    'system_messages_total',
    "The target's inputs, and what it sent for them.",
    ({ figures: { amplification: sent } }) =>
      sent
        ? split('stage', { input: sent.inputs, between_servers: sent.betweenServers, to_viewers: sent.toViewers })
        : [],
  ),

  gauge('active_faults', 'Faults that have begun and are not yet healed.', ({ figures: { faults } }) => [
    [{}, faults.filter(({ beganAt, endedAt, error }) => beganAt !== null && endedAt === null && error === null).length],
  ]),
  gauge(
    'fault_lost_deliveries',
    'Deliveries that each fault lost, by its index. Absent until the run has finished.',
    ({ figures, isFinal }) =>
      figures.faults.map(({ lost }, index) => [{ fault: String(index) }, isFinal ? lost : null]),
  ),
  gauge('publish_queue_max_seconds', "The longest wait in the publisher's own queue.", ({ figures: { generator } }) => [
    [{}, generator.publishQueue === null ? null : generator.publishQueue / 1000],
  ]),
  histogram('generator_lag_seconds', "The generator's own lateness.", 'lag', ({ all }) => [[{}, all]]),
  counter('generator_cpu_seconds_total', 'CPU time of the controller and all workers.', ({ figures }) => [
    [{}, figures.generator.cpuSeconds],
  ]),
  gauge('generator_saturated', '1 if the generator fell too far behind to offer the load.', ({ figures }) => [
    [{}, Number(figures.generator.saturated)],
  ]),
];
