import { formatBytes, formatCount } from '../../contract/format.ts';
import type { Scenario } from '../../contract/scenario.ts';
import type { OwnScenario } from '../targets/own-scenario.ts';
import { type Problem, problemAt } from './problem.ts';

export const LIMITS = {
  fileBytes: 1e6,
  durationMs: 7 * 86_400_000,
  viewers: 100e6,
  groups: 64,
  topics: 1e6,
  topicsOfViewer: 1000,
  subscriptions: 100e6,
  /** The publisher's authors, multiplied by the topics. */
  streams: 1e6,
  faults: 100,
  components: 100,
  proxies: 32,
  headerBytes: 16e3,
  messageBytes: 64e6,
} as const;

function* atMost(path: string, value: number | undefined, most: number, words: string): Generator<Problem> {
  if (value !== undefined && value > most) yield problemAt(path, `the limit is ${words}`);
}
const counted = (path: string, value: number | undefined, most: number, things: string): Generator<Problem> =>
  atMost(path, value, most, `${formatCount(most)} ${things}`);
export const sizeProblems = (path: string, bytes: number | undefined, most: number): Generator<Problem> =>
  atMost(path, bytes, most, formatBytes(most));

export function* limitProblems(scenario: Scenario): Generator<Problem> {
  for (const key of ['duration', 'drain', 'joinTimeout'] as const)
    yield* atMost(key, scenario[key], LIMITS.durationMs, '7 days');
  const viewers = scenario.viewers.reduce((sum, group) => sum + (group.count || 0), 0);
  yield* counted('viewers', viewers, LIMITS.viewers, 'viewers in all');
  yield* counted('viewers', scenario.viewers.length, LIMITS.groups, 'groups');
  yield* counted('topics.count', scenario.topics.count, LIMITS.topics, 'topics');
  for (const [index, { topics }] of scenario.viewers.entries())
    yield* counted(`viewers.${index}.topics`, topics, LIMITS.topicsOfViewer, 'topics for each viewer');
  const subscriptions = scenario.viewers.reduce((sum, { count, topics = 1 }) => sum + (count * topics || 0), 0);
  if (viewers <= LIMITS.viewers) yield* counted('viewers', subscriptions, LIMITS.subscriptions, 'subscriptions in all');
  yield* counted('faults', scenario.faults.length, LIMITS.faults, 'faults');
  yield* counted('chaos.faults', scenario.chaos?.faults, LIMITS.faults, 'faults');
}

export function* ownLimitProblems(scenario: OwnScenario): Generator<Problem> {
  const streams = (scenario.publish?.authors ?? 0) * scenario.topics.count;
  yield* counted('publish.authors', streams, LIMITS.streams, 'authors on all topics');
  const { maxMessageSize } = scenario.target;
  yield* sizeProblems('target.maxMessageSize', maxMessageSize, LIMITS.messageBytes);
  yield* atMost(
    'publish.size',
    scenario.publish?.size,
    Math.min(maxMessageSize, LIMITS.messageBytes),
    `target.maxMessageSize, ${formatBytes(maxMessageSize)}, which can be raised to ${formatBytes(LIMITS.messageBytes)}`,
  );
}
