import { dirname, join } from 'node:path';
import type { FaultSpec } from '../../contract/fault-schema.ts';
import type { Fault } from '../../faults/fault.ts';
import { type FaultSubjects, planFaults } from '../../faults/plan-faults.ts';
import { OWN_FAULTS } from '../../faults/table.ts';
import { printable } from '../../reports/markup.ts';
import { logTo } from '../outputs/log-file.ts';
import type { TargetContext } from './target.ts';

const NO_SUBJECTS: FaultSubjects = { catalog: OWN_FAULTS, components: [], links: [] };

/** The scenario's faults. Its commands run in its folder, and what they print goes to a log without its secrets. */
export function faultsOf(context: TargetContext, subjects: FaultSubjects = NO_SUBJECTS): Fault[] {
  const { scenario, shown, file, runId, supervisor, logDir, redact } = context;
  const logFile = join(logDir, 'faults.log');
  const log = logTo(logFile, redact);
  return planFaults(scenario, {
    ...subjects,
    shown: shown.faults as FaultSpec[],
    host: {
      runId,
      cwd: file === undefined ? process.cwd() : dirname(file),
      redact: (text) => printable(redact(text)),
      ...supervisor.faultExecutor.stepsLoggedTo(logFile, log),
    },
  });
}
