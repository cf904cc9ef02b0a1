import { loadsOf } from '../../contract/loads.ts';
import { nearestName } from '../../contract/nearest-name.ts';
import type { Scenario } from '../../contract/scenario.ts';
import type { OwnScenario } from '../targets/own-scenario.ts';
import { isWithin, type KeyPath, type Problem, problemAt, textsIn } from './problem.ts';
import { protocolOf, publisherOf } from './protocols.ts';

const OF_VIEWER = ['topic', 'topics', 'viewer', 'group', 'runId', 'token'];
const OF_PUBLISHER = ['topic', 'runId'];
const OF_TURN = ['id', 'index', 'sentAt'];

/** Each key whose texts are filled in, and with what. Anywhere else a placeholder would be sent as it stands. */
const FILLED: Record<string, readonly string[]> = {
  'topics.name': ['index', 'runId'],
  'target.url': OF_VIEWER,
  'target.headers': OF_VIEWER,
  'target.subprotocols': OF_VIEWER,
  'target.auth': OF_VIEWER,
  'target.subscribe': OF_VIEWER,
  'target.unsubscribe': OF_VIEWER,
  'target.ping.send': OF_VIEWER,
  'target.snapshot.url': [...OF_VIEWER, 'atLeast'],
  'target.snapshot.headers': [...OF_VIEWER, 'atLeast'],
  'publish.url': OF_PUBLISHER,
  'publish.subject': OF_PUBLISHER,
  'publish.headers': OF_PUBLISHER,
  'publish.body': [...OF_PUBLISHER, 'sequence', 'sentAt', 'author', 'padding'],
  faults: ['runId'],
  requests: [...OF_PUBLISHER, ...OF_TURN],
  viewers: [...OF_VIEWER, ...OF_TURN, 'sequence', 'author'],
};

/** A word in double braces. Nested JSON objects and Go templates, such as docker's `{{.Id}}`, do not match. */
export const PLACEHOLDER = /\{\{(\s*[A-Za-z_][\w -]*)\}\}/g;

function* nameProblems(path: KeyPath, text: string, hasTokens: boolean): Generator<Problem> {
  const valid = Object.entries(FILLED).find(([key]) => isWithin(path, key.split('.')))?.[1] ?? [];
  for (const name of new Set(Array.from(text.matchAll(PLACEHOLDER), (match) => match[1] ?? ''))) {
    if (!valid.includes(name)) {
      const nearest = nearestName(name, valid);
      const choices = valid.length > 0 ? `this key takes {{${valid.join('}}, {{')}}}` : 'this key takes none';
      const advice = nearest ? `did you mean {{${nearest}}}?` : choices;
      yield problemAt(path, `{{${name}}} is not a placeholder here: ${advice}`);
    } else if (name === 'token' && !hasTokens)
      yield problemAt(path, '{{token}} needs target.tokens, a file with one token a line');
  }
}

/** Empty text stands in for a value that could not be read, and which may well have had the placeholder. */
function mayUse(name: string, ...values: unknown[]): boolean {
  return [...textsIn(values, [])].some(([, text]) => text === '' || text.includes(`{{${name}}}`));
}

/** Placeholders that a scenario for the user's own system must use somewhere, and does not. */
export function* unusedPlaceholderProblems({ target, publish, topics, viewers }: OwnScenario): Generator<Problem> {
  const connection = [target.url, target.headers, target.subprotocols, target.auth, target.subscribe];
  const snapshot = [target.snapshot?.url, target.snapshot?.headers];
  const isCustom = typeof target.protocol !== 'string';
  if (target.tokens !== undefined && !isCustom && !mayUse('token', connection, snapshot, target.ping, viewers))
    yield problemAt('target.tokens', 'would be ignored, as nothing in the target has {{token}}');
  if (!(topics.count > 1)) return;

  const byDefault =
    protocolOf(target)?.isBroker &&
    (target.subscribe.length === 0 || target.subscribe.some((filter) => /[*>+#]/.test(filter)));
  // A token function is told the topic, and may put it in the token.
  const byToken = typeof target.tokens === 'function';
  if (!isCustom && !byDefault && !byToken && !mayUse('topic', connection) && !mayUse('topics', connection))
    yield problemAt('target.url', 'with several topics, the url, headers or subscribe must have {{topic}}');
  if (target.snapshot && !byToken && !mayUse('topic', snapshot))
    yield problemAt('target.snapshot.url', 'with several topics, the url or headers must have {{topic}}');
  if (publish?.url === undefined) return;
  const route = publisherOf(publish)?.isBroker ? publish.subject : [publish.url, publish.headers];
  if (!mayUse('topic', route, publish.body))
    yield problemAt('publish.url', 'with several topics, the url, headers, subject or body must have {{topic}}');
}

export function* placeholderProblems(scenario: Scenario, hasTokens: boolean): Generator<Problem> {
  const { topics, faults, publish } = scenario;
  const target = { ...scenario.target, state: undefined };
  const inLoads = loadsOf(scenario).flatMap(({ path, load }) => [...textsIn(load, path)]);
  for (const [path, text] of [...textsIn({ topics, target, publish, faults }, []), ...inLoads])
    yield* nameProblems(path, text, hasTokens);

  if (topics.count > 1 && !mayUse('index', topics.name))
    yield problemAt('topics.name', 'needs {{index}}, or all the topics would have one name');
}
