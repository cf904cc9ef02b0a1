import type { FaultSpec, HttpCall } from '../../contract/fault-schema.ts';
import { formatMs } from '../../contract/format.ts';
import { compileHeaders, compileTemplate } from '../template.ts';
import type { FaultAction } from './fault.ts';
import { http } from './http.ts';
import { type CommandHost, run } from './run.ts';

const STEP_TIMEOUT_MS = 60_000;

type Step = string[] | HttpCall;

export interface OwnFaultHost extends CommandHost {
  readonly runId: string;
  /** For each command or call. A minute by default. */
  readonly timeoutMs?: number;
}

/** A `run` or an `http` fault. `shown` is the same fault less its secrets. */
export function ownFault(spec: FaultSpec, shown: FaultSpec, host: OwnFaultHost): FaultAction {
  const name = shown.run ? `run ${shown.run.join(' ')}` : `http ${shown.http!.method} ${shown.http!.url}`;
  const logged = (what: string): OwnFaultHost => ({ ...host, log: (line) => host.log(`[${what}] ${line}`) });
  return {
    name,
    apply: (stopped) => perform(spec.run ?? spec.http!, logged(name), stopped),
    // A step that failed may have done half its work, and no interrupt may leave the user's system broken.
    async heal() {
      if (spec.undo) await perform(spec.undo, logged(`undo ${name}`), undefined);
    },
  };
}

async function perform(step: Step, host: OwnFaultHost, stopped: AbortSignal | undefined): Promise<void> {
  const { timeoutMs = STEP_TIMEOUT_MS } = host;
  const timeout = AbortSignal.timeout(timeoutMs);
  const limit = stopped ? AbortSignal.any([stopped, timeout]) : timeout;
  const placeholders = { runId: () => host.runId };
  // A run's id is letters and digits, which need no escaping anywhere.
  const fill = (text: string): string => compileTemplate(text, 'none', placeholders)(undefined);
  try {
    if (Array.isArray(step)) return await run(step.map(fill), host, limit);
    const headers = compileHeaders(step.headers, placeholders)(undefined);
    await http({ ...step, url: fill(step.url), headers, body: step.body && fill(step.body) }, limit);
  } catch (error) {
    if (timeout.aborted) throw new Error(`it took more than ${formatMs(timeoutMs)}`);
    throw stopped?.aborted ? new Error('the run was cut short') : error;
  }
}
