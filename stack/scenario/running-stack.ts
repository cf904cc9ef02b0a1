import { kindsIn } from '../../faults/fault-kind.ts';
import { type KeyPath, type Problem, problemAt } from '../../runner/validation/problem.ts';
import { urlProblems } from '../../runner/validation/requests.ts';
import { STACK_FAULTS } from '../faults/table.ts';
import { STACK_TARGET_KEYS, type StackScenario } from './stack-scenario.ts';

const ONLY_LAUNCHED = 'works only on a stack that the run starts, and target.engine names one that is already running';

/** What is wrong with a scenario that names a bundled system that is already running. */
export function* runningStackProblems(
  { target, topics, faults, chaos }: StackScenario,
  isWritten: (path: KeyPath) => boolean,
): Generator<Problem> {
  const { engine, urls } = target;
  if (engine === undefined && urls === undefined) return;
  if (engine === undefined) yield problemAt('target.urls', 'needs target.engine, the URL of the running engine');
  else yield* urlProblems(['target', 'engine'], engine, ['http', 'https']);
  if (urls === undefined) yield problemAt('target.engine', 'needs target.urls, the URLs of the running gateways');
  else yield* urlProblems(['target', 'urls'], urls, ['http', 'https']);

  if (topics.name !== '' && !topics.name.includes('{{runId}}'))
    yield problemAt('topics.name', "needs {{runId}} on a running stack, so that each run's log starts empty");
  for (const key of STACK_TARGET_KEYS.settings) if (isWritten(key.split('.'))) yield problemAt(key, ONLY_LAUNCHED);
  if (chaos !== undefined) yield problemAt('chaos', ONLY_LAUNCHED);
  for (const [index, fault] of faults.entries()) {
    const kind = kindsIn(fault, STACK_FAULTS).find(({ kind }) => kind.on !== 'steps')?.key;
    if (kind !== undefined) yield problemAt(['faults', index, kind], `${ONLY_LAUNCHED}: use run or http`);
  }
}
