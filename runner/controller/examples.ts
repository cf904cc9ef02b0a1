import { MOST_EXAMPLES } from '../../contract/evidence.ts';
import type { Example } from '../../contract/evidence-schema.ts';
import { type Plan, splitCohort, topicName } from '../../loadgen/plan/plan.ts';
import { type WasReturned, wrongOf } from '../../loadgen/tally/corruption.ts';
import type { EndpointLayout } from '../../loadgen/tally/totals.ts';
import type { ViewerExample } from '../../loadgen/worker/messages.ts';
import { withCauses } from '../../loadgen/worker/stories.ts';

export interface ExampleSetting extends EndpointLayout {
  readonly plan: Plan;
  readonly gatewayNames: readonly string[];
  readonly wasReturned: WasReturned | undefined;
  show(cause: string): string;
}

function wrongsOf({ plan, wasReturned }: ExampleSetting, { wrongs = {} }: ViewerExample): Example['wrongs'] {
  const merged: Example['wrongs'] = {};
  for (const [counter, occurrences] of Object.entries(wrongs)) {
    const wrong = wrongOf(counter, wasReturned);
    if (wrong === undefined || occurrences === undefined) continue;
    const { count = 0, from = Infinity, until = -Infinity } = merged[wrong] ?? {};
    merged[wrong] = {
      count: count + occurrences.count,
      from: Math.min(from, Math.round(occurrences.fromMs)),
      until: Math.max(until, Math.round(occurrences.untilMs)),
      ...(wrong === 'misrouted' && { topic: topicName(plan, occurrences.topic) }),
    };
  }
  return merged;
}

function describe(setting: ExampleSetting, example: ViewerExample, wrongState: boolean): Example {
  const { plan, gatewayNames, endpoints, show } = setting;
  const nameOf = (at: number): string => endpoints?.[at]?.name ?? gatewayNames[endpoints?.[at]?.gateway ?? at]!;
  const { group, endpoint } = splitCohort(plan, example.cohort);
  const { joined, cuts = [], cutCount = 0, refusal, failedToJoin } = withCauses(example, show);
  return {
    viewer: example.number,
    group: plan.groups[group]!.name,
    gateway: nameOf(endpoint),
    topic: topicName(plan, example.topic),
    missed: example.missed,
    wrongState,
    wrongs: wrongsOf(setting, example),
    failedToJoin,
    dueAt: example.dueAtMs,
    joined: joined && { at: joined.atMs, gateway: nameOf(joined.endpoint) },
    cutCount,
    cuts: cuts.map(({ atMs, cause, backAtMs }) => ({ at: atMs, cause, backAt: backAtMs ?? null })),
    refusal: refusal && { at: refusal.atMs, cause: refusal.cause },
  };
}

/** Takes one of each sort in turn, so that both the first few and all that fit show every sort. */
function mixed<Item>(items: readonly Item[], sortOf: (item: Item) => string): Item[] {
  const seen = new Map<string, number>();
  const ranked = items.map((item) => {
    const sort = sortOf(item);
    const rank = seen.get(sort) ?? 0;
    seen.set(sort, rank + 1);
    return { item, rank };
  });
  return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
}

/** The subscriptions that ended with a wrong picture, and those that were wronged in another way. */
export function describeExamples(
  setting: ExampleSetting,
  withWrongState: readonly ViewerExample[],
  others: readonly ViewerExample[],
): Example[] {
  const keyOf = ({ number, topic }: ViewerExample): string => `${number} ${topic}`;
  const wrongKeys = new Set(withWrongState.map(keyOf));
  const kindsOf = ({ wrongs = {}, failedToJoin }: ViewerExample): string[] => [
    ...new Set(Object.keys(wrongs).flatMap((counter) => wrongOf(counter, setting.wasReturned) ?? [])),
    ...(failedToJoin ? ['join'] : []),
  ];
  const all = [
    ...withWrongState.map((example) => ({ example, wrongState: true })),
    ...others
      .filter((example) => !wrongKeys.has(keyOf(example)) && kindsOf(example).length > 0)
      .map((example) => ({ example, wrongState: false })),
  ];
  return mixed(all, ({ example, wrongState }) => `${example.cohort} ${wrongState} ${kindsOf(example)}`)
    .slice(0, MOST_EXAMPLES)
    .map(({ example, wrongState }) => describe(setting, example, wrongState));
}
