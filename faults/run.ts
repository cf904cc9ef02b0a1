import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { causeOf } from '../loadgen/publishers/cause.ts';

/** The wait for a command's last output is bounded, since a process that it left running may hold the pipe open. */
const LAST_OUTPUT_MS = 100;
const MOST_LOGGED_LINES = 10_000;

export interface CommandPlace {
  readonly cwd: string;
  /** Environment variables, beside those of this process. */
  readonly env?: Readonly<Record<string, string>> | undefined;
  log(line: string): void;
}

/**
 * Runs a command to its end, with no shell. When `limit` aborts, it is killed with all that it started. Otherwise what
 * it started is left running, since that may be the very server that an undo brings back.
 */
export async function run(
  [command = '', ...args]: readonly string[],
  { cwd, env, log }: CommandPlace,
  limit: AbortSignal,
): Promise<void> {
  let child: ChildProcess;
  try {
    child = spawn(command, args, {
      cwd,
      env: { ...process.env, ...env },
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    await once(child, 'spawn');
  } catch (error) {
    throw new Error(`the command could not be started (${causeOf(error)})`);
  }
  let lines = 0;
  for (const input of [child.stdout!, child.stderr!]) {
    createInterface({ input }).on('line', (line) => ++lines <= MOST_LOGGED_LINES && log(line));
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
  throw new Error(`the command ${how}${lines > 0 ? ' (see logs/faults.log)' : ''}`);
}

export function killGroup(leaderPid: number, signal: NodeJS.Signals = 'SIGKILL'): void {
  try {
    process.kill(-leaderPid, signal);
  } catch {
    // The process group has just ended by itself.
  }
}
