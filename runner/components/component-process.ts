import type { ChildProcess } from 'node:child_process';
import { messageOf, StartError } from '../../contract/errors.ts';
import { type Component, kindOfName } from '../../faults/component.ts';
import { endOf, ProcessFamily } from '../processes/process-family.ts';
import type { ComponentLog } from './component-log.ts';
import { notReadyWithin, READY_WITHIN_MS } from './readiness.ts';

const GOODBYE_TIMEOUT_MS = 10_000;

export interface ComponentSpec {
  readonly name: string;
  /** The HTTP origin of a component that serves `/metrics`. */
  readonly url?: string;
  readonly log: ComponentLog;
  /** Starts the process, with its output going to this file descriptor. Signals reach the whole of a family. */
  spawn(logFd: number): ChildProcess | ProcessFamily;
  /** Resolves once the process serves. `givenUp` aborts when nobody is waiting any more. */
  ready(child: ChildProcess, givenUp: AbortSignal): Promise<void>;
  readonly readyWithinMs?: number | undefined;
  /** Resolves once it serves after a pause. */
  resumed?(): Promise<void>;
  /** It ended when nobody told it to. `how` is such as `exited with code 1`. */
  onCrash(component: string, how: string, logTail: string): void;
}

interface Spawned {
  readonly child: ChildProcess;
  signal(signal: NodeJS.Signals): unknown;
  /** Says how it ended, once its last message has been handled. */
  readonly ended: Promise<string>;
  state: 'starting' | 'serving' | 'paused' | 'stopping';
}

/** A component that the run starts. Each restart gives it a new process. */
export class ComponentProcess implements Component {
  readonly name: string;
  readonly kind: string;
  readonly url: string | undefined;
  readonly #spec: ComponentSpec;
  #current: Spawned | undefined;
  #isClosed = false;

  constructor(spec: ComponentSpec) {
    this.name = spec.name;
    this.kind = kindOfName(spec.name);
    this.url = spec.url;
    this.#spec = spec;
  }

  readonly pid = (): number | undefined => {
    const child = this.#current?.child;
    return child?.exitCode === null && child.signalCode === null ? child.pid : undefined;
  };

  get shouldServe(): boolean {
    return this.#current?.state === 'serving';
  }

  async start(): Promise<void> {
    if (this.#isClosed) throw new Error(`${this.name} cannot start, because the run is over`);
    if (this.#current) throw new Error(`${this.name} is already running`);
    const { ready, log, readyWithinMs = READY_WITHIN_MS } = this.#spec;
    const spawned = log.withDescriptor(this.#spec.spawn);
    const started = this.#follow(spawned);
    const waiting = new AbortController();
    const failure = await Promise.race([
      notReadyWithin(readyWithinMs, (givenUp) => ready(started.child, givenUp), waiting.signal).catch(messageOf),
      started.ended,
    ]);
    waiting.abort();
    if (failure === undefined) {
      if (started.state === 'starting') started.state = 'serving';
      // Should it crash, its children can no longer be found through it.
      if (spawned instanceof ProcessFamily) await spawned.look();
      return;
    }
    await started.signal('SIGKILL');
    await started.ended;
    const advice = started.child.exitCode === 0 ? ' A component must stay in the foreground.' : '';
    throw new StartError(`${this.name} did not start: it ${failure}.${advice}${log.tail()}`);
  }

  async stop(signal: 'SIGKILL' | 'SIGTERM'): Promise<void> {
    const running = this.#running();
    // One whose process has just ended has crashed, whatever it is told now.
    if (this.pid() !== undefined) running.state = 'stopping';
    await running.signal(signal);
    // A paused process cannot act on SIGTERM.
    if (signal === 'SIGTERM') await running.signal('SIGCONT');
    const timer = setTimeout(() => running.signal('SIGKILL'), GOODBYE_TIMEOUT_MS);
    await running.ended;
    clearTimeout(timer);
  }

  async pause(): Promise<void> {
    const running = this.#running();
    running.state = 'paused';
    await running.signal('SIGSTOP');
  }

  async resume(): Promise<void> {
    if (this.#current?.state !== 'paused') return;
    this.#current.state = 'serving';
    await this.#current.signal('SIGCONT');
    await this.#spec.resumed?.();
  }

  /** Stops it for good, if it is running. */
  async close(signal: 'SIGKILL' | 'SIGTERM'): Promise<void> {
    this.#isClosed = true;
    if (this.#current) await this.stop(signal);
  }

  #running(): Spawned {
    if (!this.#current) throw new Error(`${this.name} is not running`);
    return this.#current;
  }

  #follow(spawned: ChildProcess | ProcessFamily): Spawned {
    const isFamily = spawned instanceof ProcessFamily;
    const current: Spawned = {
      child: isFamily ? spawned.leader : spawned,
      signal: (signal) => (isFamily ? spawned.signal(signal) : spawned.kill(signal)),
      state: 'starting',
      ended: (isFamily ? spawned.ended : endOf(spawned)).then((how) => {
        this.#current = undefined;
        if (['serving', 'paused'].includes(current.state)) this.#spec.onCrash(this.name, how, this.#spec.log.tail());
        return how;
      }),
    };
    this.#current = current;
    return current;
  }
}
