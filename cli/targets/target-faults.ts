import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { FaultSpec } from '../../contract/fault-schema.ts';
import type { Fault } from '../../loadgen/faults/fault.ts';
import { type FaultSite, planFaults } from '../../loadgen/faults/plan-faults.ts';
import type { TargetContext } from './target.ts';

type Breakable = Pick<FaultSite, 'components' | 'links' | 'untilNatsServes' | 'isRedisRebuilt'>;

/** The scenario's faults. Its commands run in its folder, and what they print goes to a log without its secrets. */
export function faultsOf(context: TargetContext, breakable: Breakable = { components: [], links: [] }): Fault[] {
  const { scenario, shown, file, runId, supervisor, logDir, redact } = context;
  return planFaults(scenario, {
    ...breakable,
    shown: shown.faults as FaultSpec[],
    host: {
      runId,
      cwd: file === undefined ? process.cwd() : dirname(file),
      spawn: (command, args, options) => supervisor.spawn(command, args, options),
      log(line) {
        mkdirSync(logDir, { recursive: true });
        appendFileSync(join(logDir, 'faults.log'), `${redact(line)}\n`);
      },
    },
  });
}
