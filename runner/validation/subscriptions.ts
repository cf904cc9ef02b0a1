import { eventBodyOf, eventWritesOf } from '../../contract/loads.ts';
import type { Group, Scenario } from '../../contract/scenario.ts';
import type { OwnScenario } from '../targets/own-scenario.ts';
import { type Problem, problemAt } from './problem.ts';
import { protocolOf } from './protocols.ts';

/** A switch waits for news of the old topic's last event, which takes up to half of this. */
const SHORTEST_SWITCH_MS = 500;

/** Empty text stands in for a value that could not be read, and which may well have had the placeholder. */
const has = (texts: readonly string[], placeholder: string): boolean =>
  texts.some((text) => text === '' || text.includes(placeholder));

function* ownGroupProblems(
  { target, publish, viewers, topics }: OwnScenario,
  group: Group,
  key: string,
): Generator<Problem> {
  const { protocol, subscribe, fields } = target;
  const definition = protocolOf(target);
  if (!definition || definition.isBroker) return;
  if (
    protocol === 'long-poll' &&
    !topics.sharedSequence &&
    JSON.stringify([target.url, target.headers, target.body]).includes('{{cursor}}')
  )
    yield problemAt(key, 'needs topics.sharedSequence, since one {{cursor}} stands for all the topics');
  if (group.switchEvery !== undefined) {
    if (!definition.keys.includes('subscribe'))
      yield problemAt(key, `does not work on ${protocol}, whose viewers cannot send`);
    else if (!definition.keys.includes('unsubscribe')) {
      if (!has(subscribe, '{{topic}}')) yield problemAt(key, 'needs {{topic}} in target.subscribe');
    } else if (!has(subscribe, '{{topic}}') || !has(target.unsubscribe ?? [], '{{topic}}'))
      yield problemAt(key, 'needs target.subscribe and target.unsubscribe, each with {{topic}}');
  } else if (
    !has(subscribe, '{{topic}}') &&
    !has(
      [...target.url, ...Object.values(target.headers), ...(target.body ? [target.body] : []), ...subscribe],
      '{{topics}}',
    )
  )
    yield problemAt(
      key,
      "needs {{topic}} in target.subscribe, which is sent for each topic, or {{topics}} in the target's url",
    );

  if (fields.topic !== undefined || target.decode !== undefined) return;
  // The run knows its own events by their topic or their stamp, but a viewer's picture needs the topic at once.
  const bodies = [...(publish ? [publish.body] : []), ...eventWritesOf(viewers).map((load) => eventBodyOf(load) ?? '')];
  const isKnown = (body: string): boolean =>
    has([body], '{{topic}}') || (has([body], '{{sentAt}}') && fields.sentAt !== undefined);
  if (bodies.length === 0 || !bodies.every(isKnown) || target.snapshot !== undefined || target.state !== undefined)
    yield problemAt(key, 'needs target.fields.topic, the path in each event to the name of its topic');
}

/** The groups whose viewers hold several topics or switch between them, each with the dotted key that says so. */
export function multiTopicGroups({ viewers }: Scenario): { group: Group; index: number; key: string }[] {
  return viewers.flatMap((group, index) => {
    const { topics = 1, switchEvery } = group;
    if (!(topics > 1) && switchEvery === undefined) return [];
    return { group, index, key: `viewers.${index}.${switchEvery === undefined ? 'topics' : 'switchEvery'}` };
  });
}

export function* subscriptionProblems(scenario: Scenario): Generator<Problem> {
  const { count } = scenario.topics;
  for (const { group, index, key } of multiTopicGroups(scenario)) {
    const { topics = 1, switchEvery } = group;
    if (topics > count) yield problemAt(`viewers.${index}.topics`, `is more than topics.count, which is ${count}`);
    else if (switchEvery !== undefined && topics === count)
      yield problemAt(key, 'leaves no topic to switch to: raise topics.count');
    if ((switchEvery ?? Infinity) < SHORTEST_SWITCH_MS)
      yield problemAt(key, `must be at least ${SHORTEST_SWITCH_MS}ms`);
  }
}

export function* ownSubscriptionProblems(scenario: OwnScenario): Generator<Problem> {
  for (const { group, key } of multiTopicGroups(scenario)) yield* ownGroupProblems(scenario, group, key);
}
