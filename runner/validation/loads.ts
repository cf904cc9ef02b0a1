import type { RequestLoad, WriteLoad } from '../../contract/load-schema.ts';
import { loadsOf } from '../../contract/loads.ts';
import type { Scenario } from '../../contract/scenario.ts';
import type { OwnScenario } from '../targets/own-scenario.ts';
import { type KeyPath, type Problem, problemAt } from './problem.ts';
import { protocolOf, sendProblem } from './protocols.ts';
import { callProblems, urlProblems } from './requests.ts';

/** The keys of an HTTP call mean nothing in a request or write that has no URL. */
export function* loadProblems(scenario: Scenario): Generator<Problem> {
  for (const { path, load } of loadsOf(scenario)) {
    if (load.url !== undefined) continue;
    const { method, body } = load;
    const headers = Object.keys(load.headers)[0];
    const readBack = 'rate' in load ? load.readBack : undefined;
    for (const [key, value] of Object.entries({ method, body, headers, readBack }))
      if (value !== undefined) yield problemAt([...path, key], 'would be ignored, as there is no url');
  }
}

function* httpProblems(path: KeyPath, load: RequestLoad | WriteLoad): Generator<Problem> {
  if (load.url === undefined) return;
  const at = (key: string, message: string): Problem => problemAt([...path, key], message);
  const readBack = 'rate' in load ? load.readBack : undefined;
  yield* urlProblems([...path, 'url'], load.url, ['http', 'https']);
  yield* callProblems(path, { method: load.method ?? 'GET', headers: load.headers });
  if (/^(HEAD|CONNECT)$/i.test(load.method ?? '')) yield at('method', 'cannot be HEAD or CONNECT');
  if (readBack === undefined) return;
  yield* urlProblems([...path, 'readBack', 'url'], readBack.url, ['http', 'https']);
  if (readBack.contains.includes('{{id}}') && !JSON.stringify([load.url, load.headers, load.body]).includes('{{id}}'))
    yield at('readBack', 'looks for {{id}}, so the url, headers or body must have {{id}}');
}

function* sendProblems(scenario: OwnScenario, path: KeyPath, load: RequestLoad | WriteLoad): Generator<Problem> {
  if ('every' in load && load.ack && (load.send === undefined || !protocolOf(scenario.target)?.sends?.hasAcks))
    yield problemAt([...path, 'ack'], 'works only with send, on socket.io');
  if ('every' in load && load.send !== undefined) {
    if (load.url !== undefined) yield problemAt([...path, 'send'], 'give send (the socket) or url (HTTP), not both');
    else {
      const problem = sendProblem(scenario.target, load.send);
      if (problem) yield problemAt([...path, 'send'], problem);
    }
  } else if (load.url === undefined && scenario.driver === undefined)
    yield problemAt(path, `needs ${'every' in load ? 'send or ' : ''}a url, or a driver in a TypeScript scenario`);
}

/** The requests and the viewers' writes of a scenario for the user's own system. */
export function* ownLoadProblems(scenario: OwnScenario): Generator<Problem> {
  for (const { path, load } of loadsOf(scenario)) {
    yield* httpProblems(path, load);
    yield* sendProblems(scenario, path, load);
  }
  if (Object.keys(scenario.checks).length > 0 && !scenario.driver && !scenario.audit)
    yield problemAt('checks', 'needs a driver or an audit, in a TypeScript scenario, to record them');
}
