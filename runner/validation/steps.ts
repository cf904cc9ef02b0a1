import { loadsOf } from '../../contract/loads.ts';
import { suggestName } from '../../contract/nearest-name.ts';
import { PATH_NAME, PATH_NAME_RULE } from '../../contract/path-name.ts';
import { ACCOUNT, capturedBy, type PlannedStep, planSteps } from '../../contract/steps.ts';
import { placeholdersIn } from '../../loadgen/template.ts';
import { readAccounts } from '../scenario-file/accounts-file.ts';
import { isReadableFile } from '../scenario-file/named-files.ts';
import type { OwnScenario, OwnTarget } from '../targets/own-scenario.ts';
import { BUILT_IN_PLACEHOLDERS, type PlaceholderRules } from './placeholders.ts';
import { type KeyPath, type Problem, problemAt, textsIn } from './problem.ts';
import { sendProblem } from './protocols.ts';
import { callProblems, urlProblems } from './requests.ts';

const CAPTURE_NAME = /^[A-Za-z_]\w*$/;
const HANDSHAKE_KEYS = ['url', 'headers', 'subprotocols'];

const namesIn = (value: unknown): string[] => [...textsIn(value, [])].flatMap(([, text]) => placeholdersIn(text));

/** Which accounts' columns and captured values each text of a viewer can have. */
export function loginPlaceholders(target: OwnTarget): PlaceholderRules['loginPlaceholders'] {
  const steps = planSteps(target.steps);
  const accounts = target.accounts && isReadableFile(target.accounts) ? readAccounts(target.accounts) : '';
  const columns = typeof accounts === 'string' ? [] : accounts.columns.filter(Boolean);
  return ([section, key, at], name) => {
    if (name.startsWith(ACCOUNT)) {
      if (target.accounts === undefined) return { names: [], whyNot: 'it needs target.accounts, a CSV file' };
      // A file that cannot be read has a problem of its own.
      if (typeof accounts === 'string' || columns.includes(name.slice(ACCOUNT.length))) return { names: [name] };
      // Where the file has no line of names, its first line is an account, and must not be listed.
      const advice = suggestName(name.slice(ACCOUNT.length), columns);
      const whyNot = `the first line of target.accounts names no such column${advice.startsWith('did') ? `: ${advice}` : ''}`;
      return { names: [], whyNot };
    }
    const isIn = (...keys: string[]): boolean => section === 'target' && keys.includes(String(key));
    // The path of a list's only item has no index.
    const index = Number(at) || 0;
    const earlier = steps.filter((step) =>
      isIn('steps') ? step.index < index : !(isIn(...HANDSHAKE_KEYS) && step.isConnected),
    );
    const names = capturedBy([...earlier, ...(isIn('replies') ? [target.replies?.[index] ?? {}] : [])]);
    if (capturedBy(steps).includes(name) && !names.includes(name)) {
      const whyNot = isIn('steps') ? 'no earlier step captures it' : 'put connect after the step that captures it';
      return { names, whyNot };
    }
    // What a function returns is known only when it runs.
    const mayBeReturned = earlier.some(({ isFunction }) => isFunction) && isCapturable(name, target);
    return { names: [...columns.map((column) => ACCOUNT + column), ...names, ...(mayBeReturned ? [name] : [])] };
  };
}

/** A login's token may be `{{token}}`, where nothing else is. */
function isCapturable(name: string, { tokens }: OwnTarget): boolean {
  return CAPTURE_NAME.test(name) && (name === 'token' ? tokens === undefined : !BUILT_IN_PLACEHOLDERS.has(name));
}

function* captureProblems(path: KeyPath, names: readonly string[], target: OwnTarget): Generator<Problem> {
  for (const name of names.filter((one) => !isCapturable(one, target))) {
    const message = CAPTURE_NAME.test(name)
      ? `{{${name}}} already has a meaning: choose another name`
      : 'a name starts with a letter, and holds only letters, digits and _';
    yield problemAt([...path, 'capture', name], message);
  }
}

function* problemsOfStep(step: PlannedStep, target: OwnTarget): Generator<Problem> {
  const { http, expect, send, capture, isFunction, isConnected } = step;
  const path = ['target', 'steps', step.index];
  if (!isFunction && [http, expect, send].filter((action) => action !== undefined).length !== 1)
    yield problemAt(path, 'a step has one of http, expect and send: give each its own item in the list');
  else if (isConnected && target.protocol !== 'websocket') {
    const advice =
      expect === undefined && send === undefined ? 'write "- connect" after it' : 'use auth or subscribe instead';
    yield problemAt(path, `a step after connect works only on the websocket protocol: ${advice}`);
  } else if (!isConnected && !http && !isFunction) yield problemAt(path, 'needs a connection: put it after connect');
  if (capture && send !== undefined)
    yield problemAt([...path, 'capture'], 'a send has no reply: capture in an expect step after it');
  yield* captureProblems(path, capturedBy([step]), target);
  if (http === undefined) return;
  yield* urlProblems([...path, 'http', 'url'], http.url, ['http', 'https']);
  yield* callProblems([...path, 'http'], { method: http.method ?? 'GET', headers: { ...http.headers } });
  if (/^head$/i.test(http.method ?? '')) yield problemAt([...path, 'http', 'method'], 'cannot be HEAD: use GET');
  if (http.form && http.body !== undefined) yield problemAt([...path, 'http', 'form'], 'give body or form, not both');
}

/** The controller and autocannon fetch snapshots with no connection of their own. */
function* snapshotProblems({ target, publish, httpLoad }: OwnScenario, steps: PlannedStep[]): Generator<Problem> {
  const used = namesIn([target.snapshot?.url, target.snapshot?.headers]);
  const late = used.find((name) => capturedBy(steps.filter(({ isConnected }) => isConnected)).includes(name));
  if (late && (publish || (target.state && !target.state.expected)))
    yield problemAt(
      'target.snapshot',
      `the run also reads the snapshot without connecting, so {{${late}}} must be captured before connect`,
    );
  const captured = steps.length > 0 && used.find((name) => isCapturable(name, target));
  if (captured && httpLoad)
    yield problemAt('httpLoad', `takes no steps, so it cannot fill in the snapshot's {{${captured}}}`);
}

export function* stepProblems(scenario: OwnScenario): Generator<Problem> {
  const { target } = scenario;
  const steps = planSteps(target.steps);
  const names = new Set(loadsOf(scenario).map(({ load }) => load.name));
  if (target.steps?.indexOf('connect') !== target.steps?.lastIndexOf('connect'))
    yield problemAt('target.steps', 'has connect more than once');
  for (const step of steps) {
    const path = ['target', 'steps', step.index];
    if (names.has(step.name)) yield problemAt(path, `another step, request or write is already named "${step.name}"`);
    if (step.isFunction && !PATH_NAME.test(step.name)) yield problemAt(path, `the function's name ${PATH_NAME_RULE}`);
    names.add(step.name);
    yield* problemsOfStep(step, target);
  }
  yield* snapshotProblems(scenario, steps);

  for (const [index, { to, capture, send }] of (target.replies ?? []).entries()) {
    const path = ['target', 'replies', index];
    const problem = sendProblem(target, send)?.replace(': give a url to write by HTTP', '');
    if (problem) yield problemAt([...path, 'send'], problem);
    if (typeof to !== 'string' && Object.keys({ ...to, ...capture }).length === 0)
      yield problemAt([...path, 'to'], 'would match every message: give it a path, or capture one');
    for (const name of capturedBy([{ capture }]).filter((one) => !CAPTURE_NAME.test(one)))
      yield* captureProblems(path, [name], target);
  }

  const isReadByCode = steps.some(({ isFunction }) => isFunction) || typeof target.protocol !== 'string';
  const isUsed = namesIn([{ ...target, state: undefined }, scenario.viewers]).some((name) =>
    name.startsWith('account'),
  );
  if (target.accounts !== undefined && !isReadByCode && !isUsed)
    yield problemAt('target.accounts', 'would be ignored, as nothing in the target has {{account.<column>}}');
  if (target.shareAccounts && target.accounts === undefined)
    yield problemAt('target.shareAccounts', 'needs target.accounts');
}
