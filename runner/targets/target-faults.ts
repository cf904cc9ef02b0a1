import { dirname, join } from 'node:path';
import type { FaultSpec } from '../../contract/fault-schema.ts';
import type { Fault } from '../../faults/fault.ts';
import type { OwnFaultHost } from '../../faults/own-fault.ts';
import { type FaultSubjects, planFaults } from '../../faults/plan-faults.ts';
import { printable } from '../../reports/markup.ts';
import { logTo } from '../outputs/log-file.ts';
import type { TargetContext } from './target.ts';

/** Runs a scenario's commands in its folder. What they print goes to a log without its secrets. */
export function faultHostOf({ file, runId, supervisor, logDir, redact }: TargetContext): OwnFaultHost {
  const logFile = join(logDir, 'faults.log');
  return {
    runId,
    cwd: file === undefined ? process.cwd() : dirname(file),
    redact: (text) => printable(redact(text)),
    ...supervisor.faultExecutor.stepsLoggedTo(logFile, logTo(logFile, redact)),
  };
}

export function faultsOf(context: TargetContext, subjects: FaultSubjects): Fault[] {
  const shown = context.shown.faults as FaultSpec[];
  return planFaults(context.scenario, { ...subjects, shown, host: faultHostOf(context) });
}
