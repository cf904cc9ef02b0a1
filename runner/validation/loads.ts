import { loadsOf, type RequestLoad, type WriteLoad } from '../../contract/load-schema.ts';
import { suggestName } from '../../contract/nearest-name.ts';
import { type OwnScenario, type Scenario, usesStack } from '../../contract/scenario.ts';
import { isServed, type Workload } from '../../stack-api/workload.ts';
import { type KeyPath, type Problem, problemAt } from './problem.ts';
import { callProblems, urlProblems } from './requests.ts';

const SCRIPT_KEYS = ['at', 'until', 'size', 'cues'];

function* callOrCodeProblems(scenario: Scenario, path: KeyPath, load: RequestLoad | WriteLoad): Generator<Problem> {
  const at = (key: string, message: string): Problem => problemAt([...path, key], message);
  const readBack = 'rate' in load ? load.readBack : undefined;
  if (load.url === undefined) {
    const { method, body } = load;
    const headers = Object.keys(load.headers)[0];
    for (const [key, value] of Object.entries({ method, body, headers, readBack }))
      if (value !== undefined) yield at(key, 'would be ignored, as there is no url');
    return;
  }
  if (usesStack(scenario)) {
    yield at('url', "is for a target of your own: on the bundled stack the workload's driver makes the requests");
    return;
  }
  yield* urlProblems([...path, 'url'], load.url, ['http', 'https']);
  yield* callProblems(path, { method: load.method ?? 'GET', headers: load.headers });
  if (/^(HEAD|CONNECT)$/i.test(load.method ?? '')) yield at('method', 'cannot be HEAD or CONNECT');
  if (readBack === undefined) return;
  yield* urlProblems([...path, 'readBack', 'url'], readBack.url, ['http', 'https']);
  if (readBack.contains.includes('{{id}}') && !JSON.stringify([load.url, load.headers, load.body]).includes('{{id}}'))
    yield at('readBack', 'looks for {{id}}, so the url, headers or body must have {{id}}');
}

function* ownProblems(scenario: OwnScenario, path: KeyPath, load: RequestLoad | WriteLoad): Generator<Problem> {
  const { protocol } = scenario.target;
  if ('every' in load && load.send !== undefined) {
    if (load.url !== undefined) yield problemAt([...path, 'send'], 'give send (the socket) or url (HTTP), not both');
    else if (protocol === 'socket.io') {
      if (!/^(\s*\[\s*"|$)/.test(load.send))
        yield problemAt(
          [...path, 'send'],
          `on socket.io is an event's name and arguments as a quoted JSON array, such as '["chat", {"text": "hi"}]'`,
        );
    } else if (typeof protocol === 'string' && protocol !== 'websocket')
      yield problemAt(
        [...path, 'send'],
        `works on websocket and socket.io, and not on ${protocol}: give a url to write by HTTP`,
      );
  } else if (load.url === undefined && scenario.driver === undefined)
    yield problemAt(path, `needs ${'every' in load ? 'send or ' : ''}a url, or a driver in a TypeScript scenario`);
}

function* workloadProblems(workload: Workload, path: KeyPath, load: RequestLoad | WriteLoad): Generator<Problem> {
  const kind = 'rate' in load ? 'requests' : 'writes';
  const names = (isServed(workload) && workload[kind]) || [];
  if ('every' in load && load.send !== undefined)
    yield problemAt([...path, 'send'], 'is for a target of your own: the bundled gateways take no writes');
  if (names.length === 0) yield problemAt(path, `this workload has no ${kind}`);
  else if (!names.includes(load.name))
    yield problemAt([...path, 'name'], `this workload has no "${load.name}": ${suggestName(load.name, names)}`);
}

/** Request load and viewers' writes, and what a workload with services of its own needs of its scenario. */
export function* loadProblems(
  scenario: Scenario,
  isWritten: (path: KeyPath) => boolean,
  workload: Workload | undefined,
): Generator<Problem> {
  for (const { path, load } of loadsOf(scenario)) {
    yield* callOrCodeProblems(scenario, path, load);
    if (!usesStack(scenario)) yield* ownProblems(scenario, path, load);
    else if (workload) yield* workloadProblems(workload, path, load);
  }
  if (!usesStack(scenario)) {
    if (Object.keys(scenario.checks).length > 0 && !scenario.driver && !scenario.audit)
      yield problemAt('checks', 'needs a driver or an audit, in a TypeScript scenario, to record them');
    return;
  }
  if (workload === undefined || !isServed(workload)) return;
  for (const key of SCRIPT_KEYS)
    if (isWritten(['publish', key]))
      yield problemAt(['publish', key], 'would be ignored: this workload publishes by itself, when requests come');
  if (scenario.target.engine !== undefined)
    yield problemAt('target.engine', 'this workload needs a stack that the run starts itself');
  if (scenario.topics.latestOnly !== workload.latestOnly)
    yield problemAt('topics.latestOnly', `must be ${workload.latestOnly} for this workload`);
}
