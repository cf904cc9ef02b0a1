import type { ChildProcess } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, StartError } from '../../contract/errors.ts';
import type { Component } from '../../faults/component.ts';

/** Long, because dozens of gateways may be starting on two cores. A process that fails says so at once, by exiting. */
const START_TIMEOUT_MS = 60_000;
const GOODBYE_TIMEOUT_MS = 10_000;
const LOG_TAIL_LINES = 15;

export interface ComponentSpec {
  readonly name: string;
  readonly kind: string;
  /** The HTTP origin of a gateway or a service. */
  readonly url?: string;
  readonly logDir: string;
  /** Starts the process, with its output going to this file descriptor. */
  spawn(logFd: number): ChildProcess;
  /** Resolves once the process serves. `givenUp` aborts when nobody is waiting any more. */
  ready(child: ChildProcess, givenUp: AbortSignal): Promise<void>;
  onCrash(component: string, detail: string): void;
}

interface Spawned {
  readonly child: ChildProcess;
  /** Says how it ended, once its last message has been handled. */
  readonly ended: Promise<string>;
  state: 'starting' | 'serving' | 'stopping';
}

/** One component of the stack. Each restart gives it a new process. */
export class ComponentProcess implements Component {
  readonly name: string;
  readonly kind: string;
  readonly url: string | undefined;
  readonly #spec: ComponentSpec;
  readonly #logPath: string;
  #current: Spawned | undefined;
  #isClosed = false;

  constructor(spec: ComponentSpec) {
    this.name = spec.name;
    this.kind = spec.kind;
    this.url = spec.url;
    this.#spec = spec;
    this.#logPath = join(spec.logDir, `${spec.name}.log`);
  }

  readonly pid = (): number | undefined => this.#current?.child.pid;

  async start(): Promise<void> {
    if (this.#isClosed) throw new Error(`${this.name} cannot start, because the stack is closed`);
    if (this.#current) throw new Error(`${this.name} is already running`);
    const started = this.#spawn();
    const waiting = new AbortController();
    const failure = await Promise.race([
      this.#spec.ready(started.child, waiting.signal).then(() => undefined, messageOf),
      started.ended,
      sleep(START_TIMEOUT_MS, `was not ready after ${START_TIMEOUT_MS / 1000} s`, { signal: waiting.signal }),
    ]);
    waiting.abort();
    if (failure === undefined) {
      if (started.state === 'starting') started.state = 'serving';
      return;
    }
    started.child.kill('SIGKILL');
    await started.ended;
    throw new StartError(`${this.name} did not start: it ${failure}.${this.#logTail()}`);
  }

  async stop(signal: 'SIGKILL' | 'SIGTERM'): Promise<void> {
    const running = this.#running();
    running.state = 'stopping';
    running.child.kill(signal);
    // A paused process cannot act on SIGTERM.
    running.child.kill('SIGCONT');
    const timer = setTimeout(() => running.child.kill('SIGKILL'), GOODBYE_TIMEOUT_MS);
    await running.ended;
    clearTimeout(timer);
  }

  pause(): void {
    this.#running().child.kill('SIGSTOP');
  }

  resume(): void {
    this.#current?.child.kill('SIGCONT');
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

  #spawn(): Spawned {
    const logFd = openSync(this.#logPath, 'a');
    let child: ChildProcess;
    try {
      child = this.#spec.spawn(logFd);
    } finally {
      closeSync(logFd);
    }
    const ended = endOf(child).then((how) => {
      this.#current = undefined;
      if (spawned.state === 'serving') this.#spec.onCrash(this.name, `${how}.${this.#logTail()}`);
      return how;
    });
    const spawned: Spawned = { child, ended, state: 'starting' };
    this.#current = spawned;
    return spawned;
  }

  #logTail(): string {
    try {
      const log = readFileSync(this.#logPath, 'utf8').trimEnd();
      return log && ` The end of ${this.#logPath}:\n${log.split('\n').slice(-LOG_TAIL_LINES).join('\n')}`;
    } catch (error) {
      return ` Its log could not be read: ${messageOf(error)}`;
    }
  }
}

function endOf(child: ChildProcess): Promise<string> {
  return new Promise((resolve) => {
    // Unlike `exit`, `close` waits for the message channel to be read to its end.
    child.once('close', (code, signal) => resolve(signal ? `was ended by ${signal}` : `exited with code ${code}`));
    child.on('error', (error) => {
      if (child.pid === undefined) resolve(`could not be run (${error.message})`);
    });
  });
}
