import { command, type FaultSpec, httpCall } from '../contract/fault-schema.ts';
import { shellWord } from '../contract/format.ts';
import { compileHeaders, compileTemplate } from '../loadgen/template.ts';
import type { FaultAction } from './fault.ts';
import type { KeyedKind, StepFault } from './fault-kind.ts';
import type { CommandPlace } from './run.ts';
import type { Step } from './step.ts';

export const STEP_TIMEOUT_MS = 60_000;

export const run: StepFault<typeof command> = {
  on: 'steps',
  schema: () => command.describe('A command and its arguments, run with no shell.'),
  mayBeInstant: true,
  name: (words) => `run ${words.join(' ')}`,
};

export const http: StepFault<typeof httpCall> = {
  on: 'steps',
  schema: () => httpCall.describe('An HTTP call.'),
  mayBeInstant: true,
  name: ({ method, url }) => `http ${method} ${url}`,
};

/** A `run` or an `http` fault as plain data, which is all that another process needs to apply and undo it. */
export interface OwnFault {
  /** The fault's position in the scenario's list. The commands of components are numbered below zero. */
  readonly index: number;
  /** The name is shown in reports, and holds no secret. */
  readonly name: string;
  readonly step: Step;
  /** `advice` says how to do it by hand, and holds no secret. */
  readonly undo: { readonly step: Step; readonly dueAtMs: number; readonly advice: string } | undefined;
  readonly cwd: string;
  readonly env?: CommandPlace['env'];
  /** The longest that each command or call may take. */
  readonly timeoutMs: number;
}

export interface OwnFaultHost {
  readonly runId: string;
  readonly cwd: string;
  readonly env?: CommandPlace['env'];
  /** The longest that each command or call may take. It is a minute by default. */
  readonly timeoutMs?: number;
  /** Makes a text fit to be printed by a process that does not know the scenario's secrets. */
  redact(text: string): string;
  /** From this call on, the fault is undone even if this process dies. */
  apply(fault: OwnFault, stopped: AbortSignal): Promise<void>;
  undo(fault: OwnFault): Promise<void>;
}

function filled(step: Step, runId: string): Step {
  const placeholders = { runId: () => runId };
  // A run's id is letters and digits, which need no escaping anywhere.
  const fill = (text: string): string => compileTemplate(text, 'none', placeholders)(undefined);
  if (Array.isArray(step)) return step.map(fill);
  const headers = compileHeaders(step.headers, placeholders)(undefined);
  return { ...step, url: fill(step.url), headers, body: step.body && fill(step.body) };
}

function adviceFor(shown: Step, index: number, { runId, cwd, redact }: OwnFaultHost): string {
  const step = filled(shown, runId);
  // Words are redacted before they are quoted, as quoting can disguise a secret.
  if (Array.isArray(step))
    return `run this in ${redact(cwd)}: ${step.map((word) => shellWord(redact(word))).join(' ')}`;
  const hasMore = step.body !== undefined || Object.keys(step.headers).length > 0;
  return redact(
    `send ${step.method} ${step.url}${hasMore ? ` with the headers and body of faults.${index}.undo` : ''}`,
  );
}

/** A step and the one that undoes it. `shown` is the undo less its secrets. */
interface Undoable extends Pick<OwnFault, 'index' | 'name' | 'step'> {
  readonly undo: { readonly step: Step; readonly shown: Step; readonly dueAtMs: number } | undefined;
}

/** The action of a fault whose `key` holds a step. `shown` is the same fault less its secrets. */
export function ownFault(
  { key, kind }: KeyedKind<StepFault>,
  { spec, shown, index }: { spec: FaultSpec; shown: FaultSpec; index: number },
  host: OwnFaultHost,
): FaultAction {
  const undo = spec.undo && { step: spec.undo, shown: shown.undo ?? [], dueAtMs: spec.at + spec.for };
  return undoableAction({ index, name: kind.name(shown[key] as Step), step: spec[key] as Step, undo }, host);
}

/** Once it has been applied, it is undone even if this process dies. */
export function undoableAction({ index, name, step, undo: written }: Undoable, host: OwnFaultHost): FaultAction {
  const { runId, cwd, env, timeoutMs = STEP_TIMEOUT_MS } = host;
  const undo = written && {
    step: filled(written.step, runId),
    dueAtMs: written.dueAtMs,
    advice: adviceFor(written.shown, index, host),
  };
  const fault: OwnFault = { index, name: host.redact(name), step: filled(step, runId), undo, cwd, env, timeoutMs };
  return {
    name,
    apply: (stopped) => host.apply(fault, stopped),
    // A step that failed may have done half its work, and no interrupt may leave the user's system broken.
    async heal() {
      if (undo === undefined) return;
      await host.undo(fault).catch((error: Error) => {
        throw new Error(`${error.message}. It may still be in force. To mend that, ${undo.advice}`);
      });
    },
  };
}
