import type { ChildProcess, SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { causeOf } from '../publishers/cause.ts';

/** Something that the command left running may hold its output open for good. */
const LAST_OUTPUT_MS = 100;
const MOST_LOGGED_LINES = 10_000;

export interface CommandHost {
  /** Starts a process as the leader of a group of its own. */
  spawn(command: string, args: string[], options: SpawnOptions): ChildProcess;
  readonly cwd: string;
  log(line: string): void;
}

/** Runs a command to its end, with no shell. When `limit` aborts, it is killed with all that it started. */
export async function run(
  [command = '', ...args]: readonly string[],
  host: CommandHost,
  limit: AbortSignal,
): Promise<void> {
  let child: ChildProcess;
  try {
    child = host.spawn(command, args, { cwd: host.cwd, stdio: ['ignore', 'pipe', 'pipe'] });
    await once(child, 'spawn');
  } catch (error) {
    throw new Error(`the command could not be started (${causeOf(error)})`);
  }
  let lines = 0;
  for (const input of [child.stdout!, child.stderr!]) {
    createInterface({ input }).on('line', (line) => ++lines <= MOST_LOGGED_LINES && host.log(line));
  }
  const closed = new Promise((resolve) => child.once('close', resolve));
  const end = (): void => killGroup(child.pid!);
  limit.addEventListener('abort', end);
  if (limit.aborted) end();
  const [code, signal] = await once(child, 'exit');
  limit.removeEventListener('abort', end);
  await Promise.race([closed, sleep(LAST_OUTPUT_MS)]);
  if (code === 0) return;
  const how = code === null ? `was ended by ${signal}` : `exited with code ${code}`;
  throw new Error(`the command ${how}${lines > 0 ? '. Its output is in logs/faults.log' : ''}`);
}

function killGroup(leaderPid: number): void {
  try {
    process.kill(-leaderPid, 'SIGKILL');
  } catch {
    // It has just ended by itself.
  }
}
