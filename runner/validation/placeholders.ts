import { loadsOf } from '../../contract/loads.ts';
import { nearestName } from '../../contract/nearest-name.ts';
import type { Scenario } from '../../contract/scenario.ts';
import { placeholdersIn } from '../../loadgen/template.ts';
import type { OwnScenario } from '../targets/own-scenario.ts';
import { isWithin, type KeyPath, type Problem, problemAt, textsIn } from './problem.ts';
import { protocolOf, publisherOf } from './protocols.ts';

const OF_VIEWER = ['topic', 'topics', 'viewer', 'group', 'runId', 'token'];
const OF_PUBLISHER = ['topic', 'runId'];
const NEEDS_TOKENS = 'needs target.tokens, a file with one token a line';
/** The keys of a long poll that take `{{cursor}}`. */
const POLLED_KEYS = ['url', 'headers', 'body'];
const OF_TURN = ['id', 'index', 'sentAt'];

/** Each key whose texts are filled in, and with what. Anywhere else a placeholder would be sent as it stands. */
const FILLED: Record<string, readonly string[]> = {
  'topics.name': ['index', 'runId'],
  'target.url': OF_VIEWER,
  'target.headers': OF_VIEWER,
  'target.body': OF_VIEWER,
  'target.subprotocols': OF_VIEWER,
  'target.auth': OF_VIEWER,
  'target.subscribe': OF_VIEWER,
  'target.unsubscribe': OF_VIEWER,
  'target.ping.send': OF_VIEWER,
  'target.steps': OF_VIEWER,
  'target.replies': OF_VIEWER,
  'target.snapshot.url': [...OF_VIEWER, 'atLeast'],
  'target.snapshot.headers': [...OF_VIEWER, 'atLeast'],
  'publish.url': OF_PUBLISHER,
  'publish.subject': OF_PUBLISHER,
  'publish.emit': ['topic'],
  'publish.headers': OF_PUBLISHER,
  'publish.body': [...OF_PUBLISHER, 'sequence', 'sentAt', 'author', 'tag', 'padding'],
  faults: ['runId'],
  components: ['runId', 'tempDir'],
  requests: [...OF_PUBLISHER, ...OF_TURN],
  viewers: [...OF_VIEWER, ...OF_TURN, 'sequence', 'author'],
};

/** The names that no captured value may have. */
export const BUILT_IN_PLACEHOLDERS: ReadonlySet<string> = new Set(Object.values(FILLED).flat());

/** The placeholders that a scenario itself brings to a viewer's texts. */
export interface PlaceholderRules {
  readonly hasTokens: boolean;
  /** Those of accounts and steps that the text at this path may have. `name` is the one that it does have. */
  loginPlaceholders?(path: KeyPath, name: string): { names: readonly string[]; whyNot?: string | undefined };
}

function* nameProblems(path: KeyPath, text: string, rules: PlaceholderRules, more: string[]): Generator<Problem> {
  const builtIn = Object.entries(FILLED).find(([key]) => isWithin(path, key.split('.')))?.[1] ?? [];
  for (const name of new Set(placeholdersIn(text))) {
    const login = builtIn.includes('viewer') ? rules.loginPlaceholders?.(path, name) : undefined;
    const valid = [...builtIn, ...more, ...(login?.names ?? [])];
    if (!valid.includes(name)) {
      const nearest = nearestName(name, valid);
      const choices = valid.length > 0 ? `this key takes {{${valid.join('}}, {{')}}}` : 'this key takes none';
      const advice = login?.whyNot ?? (nearest ? `did you mean {{${nearest}}}?` : choices);
      yield problemAt(path, `{{${name}}} is not a placeholder here: ${advice}`);
    } else if (name === 'token' && !rules.hasTokens && !login?.names.includes(name))
      yield problemAt(path, `{{token}} ${login?.whyNot ? `is not filled in here: ${login.whyNot}` : NEEDS_TOKENS}`);
  }
}

/** Empty text stands in for a value that could not be read, and which may well have had the placeholder. */
function mayUse(name: string, ...values: unknown[]): boolean {
  return [...textsIn(values, [])].some(([, text]) => text === '' || text.includes(`{{${name}}}`));
}

/** Placeholders that a scenario for the user's own system must use somewhere, and does not. */
export function* unusedPlaceholderProblems({ target, publish, topics, viewers }: OwnScenario): Generator<Problem> {
  const connection = [
    target.url,
    target.headers,
    target.subprotocols,
    target.auth,
    target.subscribe,
    target.steps,
    target.body,
  ];
  const snapshot = [target.snapshot?.url, target.snapshot?.headers];
  const isCustom = typeof target.protocol !== 'string';
  if (
    target.tokens !== undefined &&
    !isCustom &&
    !mayUse('token', connection, snapshot, target.ping, target.replies, viewers)
  )
    yield problemAt('target.tokens', 'would be ignored, as nothing in the target has {{token}}');
  const hasCursor = target.protocol === 'long-poll' && JSON.stringify(connection).includes('{{cursor}}');
  if (hasCursor && target.fields.sequence === undefined && target.decode === undefined)
    yield problemAt('target.fields.sequence', 'is needed, since {{cursor}} is the last sequence that a viewer has');
  if (!(topics.count > 1)) return;

  const byDefault =
    protocolOf(target)?.isBroker &&
    (target.subscribe.length === 0 || target.subscribe.some((filter) => /[*>+#]/.test(filter)));
  // A token function or a step is told the topic, and may put it in what it returns.
  const byToken = [target.tokens, ...(target.steps ?? [])].some((part) => typeof part === 'function');
  if (!isCustom && !byDefault && !byToken && !mayUse('topic', connection) && !mayUse('topics', connection))
    yield problemAt('target.url', 'with several topics, the url, headers or subscribe must have {{topic}}');
  if (target.snapshot && !byToken && !mayUse('topic', snapshot))
    yield problemAt('target.snapshot.url', 'with several topics, the url or headers must have {{topic}}');
  if (publish?.url === undefined) return;
  const route = publisherOf(publish)?.isBroker ? publish.subject : [publish.url, publish.headers, publish.emit];
  if (!mayUse('topic', route, publish.body))
    yield problemAt('publish.url', 'with several topics, the url, headers, subject or body must have {{topic}}');
}

export function* placeholderProblems(scenario: Scenario, rules: PlaceholderRules): Generator<Problem> {
  const { topics, faults, publish } = scenario;
  const target = { ...scenario.target, state: undefined };
  const isPolled = 'protocol' in target && target.protocol === 'long-poll';
  const components = 'components' in scenario ? scenario.components : undefined;
  const inLoads = loadsOf(scenario).flatMap(({ path, load }) => [...textsIn(load, path)]);
  for (const [path, text] of [...textsIn({ topics, target, publish, faults, components }, []), ...inLoads])
    yield* nameProblems(
      path,
      text,
      rules,
      isPolled && POLLED_KEYS.some((key) => isWithin(path, ['target', key])) ? ['cursor'] : [],
    );

  if (topics.count > 1 && !mayUse('index', topics.name))
    yield problemAt('topics.name', 'needs {{index}}, or all the topics would have one name');
}
