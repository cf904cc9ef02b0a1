import type { ChildProcess } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { killGroup } from '../../faults/run.ts';
import { openProcessTable, type ProcessStatus } from '../resources/process-table.ts';
import { descendants } from '../resources/process-tree.ts';

const ASK_AGAIN_MS = 20;
/** Only a process of another user, or one that is stuck in the kernel, outlasts SIGKILL for this long. */
const KILLED_WITHIN_MS = 5000;

/** Says how a process ended, once all that it sent has been read. */
export function endOf(child: ChildProcess): Promise<string> {
  return new Promise((resolve) => {
    // Unlike 'exit', 'close' waits for the message channel to be read to its end.
    child.once('close', (code, signal) => resolve(signal ? `was ended by ${signal}` : `exited with code ${code}`));
    child.on('error', (error) => {
      if (child.pid === undefined) resolve(`could not be run (${error.message})`);
    });
  });
}

/** A process that leads a session, with all that it has started, in whatever group or session. They end with it. */
export class ProcessFamily {
  readonly leader: ChildProcess;
  /** Says how the leader ended, once all the others are gone too. */
  readonly ended: Promise<string>;
  #members: ProcessStatus[] = [];
  #isSayingGoodbye = false;
  #isOver = false;

  constructor(leader: ChildProcess) {
    this.leader = leader;
    this.ended = endOf(leader).then((how) => this.#untilGone().then(() => how));
  }

  /** Finds the living members. One that has been found stays a member if its parent dies. */
  async look(): Promise<readonly ProcessStatus[]> {
    const table = openProcessTable();
    const listing = await table.list().catch(() => []);
    const known = this.#members.filter(({ pid, startedAt }) => table.status(pid)?.startedAt === startedAt);
    const inSession = listing.filter(({ pid, session = pid }) => session === this.leader.pid);
    const seeds = [...known, ...inSession].map(({ pid }) => pid);
    const found = [...descendants(seeds, listing)].flatMap((pid) => table.status(pid) ?? []);
    this.#members = found.filter(({ isZombie }) => !isZombie);
    return this.#members;
  }

  /** Sends each member the signal once. After SIGTERM the others may outlive the leader, until a SIGKILL. */
  async signal(signal: NodeJS.Signals): Promise<void> {
    const { pid: leaderPid } = this.leader;
    if (leaderPid === undefined || this.#isOver) return;
    if (signal === 'SIGTERM' || signal === 'SIGKILL') this.#isSayingGoodbye = signal === 'SIGTERM';
    for (const { pid } of await this.look()) {
      try {
        process.kill(pid, signal);
      } catch {
        // It has just ended by itself.
      }
    }
    // This reaches a child that was started since the look. A second SIGTERM would often mean "stop now".
    if (signal !== 'SIGTERM') killGroup(leaderPid, signal);
  }

  async #untilGone(): Promise<void> {
    for (let killedForMs = 0; killedForMs < KILLED_WITHIN_MS; await sleep(ASK_AGAIN_MS)) {
      if (!this.#isSayingGoodbye) {
        await this.signal('SIGKILL');
        killedForMs += ASK_AGAIN_MS;
      }
      if ((await this.look()).length === 0) break;
    }
    this.#isOver = true;
  }
}
