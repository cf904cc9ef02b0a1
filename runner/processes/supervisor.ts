import { type ChildProcess, type ForkOptions, fork, type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { resolve } from 'node:path';
import { killGroup } from '../../faults/run.ts';
import { Cleaner } from './cleaner.ts';
import { FaultExecutor } from './fault-executor.ts';
import { ProcessFamily } from './process-family.ts';

/**
 * Starts processes and makes folders that do not outlive this process, even after `kill -9` of it. Each child leads
 * a process group of its own, so a terminal's Ctrl-C reaches only this process, which decides how the others end.
 * Whatever a child starts in its group ends with it.
 */
export class Supervisor {
  /** It has no process until it is needed. */
  readonly faultExecutor: FaultExecutor = new FaultExecutor();
  readonly #cleaner: Cleaner = new Cleaner();
  readonly #children: Map<number, ChildProcess> = new Map();
  readonly #families: Set<ProcessFamily> = new Set();
  readonly #folders: string[] = [];
  #closing: Promise<void> | undefined;

  /** A new, empty folder. */
  scratchDir(): string {
    this.#refuseIfClosed();
    const folder = mkdtempSync(resolve(tmpdir(), 'grandstand-'));
    this.#folders.push(folder);
    this.#cleaner.watchFolder(folder);
    return folder;
  }

  spawn(command: string, args: string[], options: SpawnOptions): ChildProcess {
    this.#refuseIfClosed();
    return this.#adopt(spawn(command, args, { ...options, detached: true }));
  }

  /** For a program that may start others, also outside its group. They all end with it. */
  spawnFamily(command: string, args: string[], options: SpawnOptions): ProcessFamily {
    this.#refuseIfClosed();
    const family = new ProcessFamily(spawn(command, args, { ...options, detached: true }));
    const { pid } = family.leader;
    if (pid === undefined) return family;
    this.#cleaner.watchFamily(pid);
    this.#families.add(family);
    void family.ended.then(() => {
      this.#cleaner.forgetFamily(pid);
      this.#families.delete(family);
    });
    return family;
  }

  /** The child gets none of this process's Node options, such as `--inspect`, unless `execArgv` names them. */
  fork(modulePath: string, options: ForkOptions): ChildProcess {
    this.#refuseIfClosed();
    return this.#adopt(fork(modulePath, { execArgv: [], ...options, detached: true }));
  }

  /** Undoes any fault in force, kills whatever still runs, and resolves once it has exited and the folders are gone. */
  close(): Promise<void> {
    this.#closing ??= this.#cleanUp();
    return this.#closing;
  }

  async #cleanUp(): Promise<void> {
    await this.faultExecutor.close();
    await Promise.all([...this.#children].map(([pid, child]) => killAndWait(pid, child)));
    await Promise.all([...this.#families].map((family) => family.signal('SIGKILL').then(() => family.ended)));
    await this.#cleaner.close();
    await Promise.all(this.#folders.map((folder) => rm(folder, { recursive: true, force: true })));
  }

  #adopt(child: ChildProcess): ChildProcess {
    const { pid } = child;
    if (pid === undefined) return child;
    this.#cleaner.watchGroup(pid);
    this.#children.set(pid, child);
    child.once('exit', () => {
      killGroup(pid);
      this.#cleaner.forgetGroup(pid);
      this.#children.delete(pid);
    });
    return child;
  }

  #refuseIfClosed(): void {
    if (this.#closing) throw new Error('The supervisor is closed.');
  }
}

async function killAndWait(leaderPid: number, leader: ChildProcess): Promise<void> {
  leader.ref();
  const exited = once(leader, 'exit');
  killGroup(leaderPid);
  await exited;
}
