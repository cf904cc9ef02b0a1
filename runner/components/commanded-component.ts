import type { DeclaredComponent } from '../../contract/component-schema.ts';
import { formatMs } from '../../contract/format.ts';
import { type Component, kindOfName } from '../../faults/component.ts';
import type { FaultAction } from '../../faults/fault.ts';
import { type OwnFaultHost, STEP_TIMEOUT_MS, undoableAction } from '../../faults/own-fault.ts';
import { type ReadyUrl, SHOWN_WITHIN_MS } from './readiness.ts';

let lastIndex = 0;

export interface CommandedSpec {
  readonly name: string;
  readonly declared: DeclaredComponent;
  /** The same, less its secrets. */
  readonly shown: DeclaredComponent;
  readonly ready: ReadyUrl;
  readonly host: OwnFaultHost;
}

/** A component that the run did not start, and breaks by the user's commands. It is restored however the run ends. */
export class CommandedComponent implements Component {
  readonly name: string;
  readonly kind: string;
  readonly #spec: CommandedSpec;
  #inForce: FaultAction | undefined;
  #endPauseWatch: (() => boolean) | undefined;
  /** From when a fault begins until `ready` answers after it. */
  #isBroken = false;

  constructor(spec: CommandedSpec) {
    this.name = spec.name;
    this.kind = kindOfName(spec.name);
    this.#spec = spec;
  }

  async stop(signal: 'SIGKILL' | 'SIGTERM', stopped: AbortSignal): Promise<void> {
    const { declared, ready } = this.#spec;
    const key = signal === 'SIGTERM' && declared.stop ? 'stop' : 'kill';
    const withinMs = Math.min(SHOWN_WITHIN_MS, ready.withinMs);
    try {
      await this.#apply(key, 'start', stopped);
      // Otherwise the fault may have done nothing, and an answer from `ready` would not show that it is back.
      if (!(await ready.fallsSilent(withinMs)))
        throw new Error(`${this.name} was still ready ${formatMs(withinMs)} after its ${key} command`);
    } catch (error) {
      // A command that failed may have done half its work. A failed undo is told of by the process that runs it.
      await this.start().catch(() => undefined);
      throw error;
    }
  }

  start(): Promise<void> {
    return this.#undo();
  }

  async pause(stopped: AbortSignal): Promise<void> {
    await this.#apply('pause', 'resume', stopped);
    this.#endPauseWatch = this.#spec.ready.watchPause();
  }

  async resume(): Promise<void> {
    const hasAnswered = this.#endPauseWatch?.();
    this.#endPauseWatch = undefined;
    await this.#undo();
    if (hasAnswered) throw new Error(`it had no effect, since ${this.name} was still ready after its pause command`);
  }

  get shouldServe(): boolean {
    return !this.#isBroken;
  }

  async #apply(key: 'kill' | 'stop' | 'pause', undoKey: 'start' | 'resume', stopped: AbortSignal): Promise<void> {
    const { declared, shown, ready, host } = this.#spec;
    const [step, undoStep] = [declared[key], declared[undoKey]];
    if (!step || !undoStep) throw new Error(`${this.name} has no ${key} and ${undoKey} commands`);
    const undo = { step: undoStep, shown: shown[undoKey] ?? [], dueAtMs: 0 };
    this.#isBroken = true;
    this.#inForce = undoableAction(
      { index: --lastIndex, name: `${key} ${this.name}`, step, undo },
      { ...host, timeoutMs: Math.max(STEP_TIMEOUT_MS, ready.withinMs) },
    );
    await this.#inForce.apply(stopped);
  }

  async #undo(): Promise<void> {
    const action = this.#inForce;
    this.#inForce = undefined;
    if (action === undefined) return;
    await action.heal();
    await this.#spec.ready.require();
    this.#isBroken = false;
  }
}
