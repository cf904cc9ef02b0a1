/** The same piece of work for some number of viewers. */
export interface Job {
  readonly viewers: number;
  readonly eachMs: number;
  done(): void;
}

/**
 * Some identical single-threaded processes that share their work evenly. Like an event loop it goes in turns: all that
 * is ready, and then a bounded number of newcomers, so that a wall of joins does not stand before the next event.
 */
export class Station {
  readonly processes: number;
  /** Of the job in hand, for a process with a core to itself. */
  leftMs = 0;
  /** The CPU that each process has used. */
  busyMs = 0;

  readonly #newcomersPerTurn: number;
  #job: Job | undefined;
  /** The rest of this turn, last first. */
  #turn: Job[] = [];
  #ready: Job[] = [];
  #door: Job[] = [];
  #doorAt = 0;

  constructor(processes: number, newcomersPerTurn: number) {
    this.processes = processes;
    this.#newcomersPerTurn = newcomersPerTurn * processes;
  }

  /** Work for the next turn. */
  push(job: Job): void {
    this.#ready.push(job);
  }

  /** Work that waits at the door. */
  admit(job: Job): void {
    this.#door.push(job);
  }

  /** Work that follows the job just done with nothing in between, as one loop over all viewers does. */
  carryOn(jobs: readonly Job[]): void {
    for (const job of jobs.toReversed()) this.#turn.push(job);
  }

  /** Drops all that is not done, and gives it. */
  clear(): Job[] {
    const jobs = [this.#job ?? [], this.#turn, this.#ready, this.#door.slice(this.#doorAt)].flat();
    this.#job = undefined;
    this.#turn = [];
    this.#ready = [];
    this.#door = [];
    this.#doorAt = 0;
    return jobs;
  }

  /** Whether it has a job in hand, after taking the next if it had none. */
  takeWork(): boolean {
    if (this.#job !== undefined) return true;
    if (this.#turn.length === 0 && !this.#beginTurn()) return false;
    this.#job = this.#turn.pop()!;
    this.leftMs = (this.#job.viewers * this.#job.eachMs) / this.processes;
    return true;
  }

  work(cpuMs: number): void {
    if (this.#job === undefined) return;
    this.leftMs = Math.max(0, this.leftMs - cpuMs);
    this.busyMs += cpuMs;
  }

  finish(): void {
    const job = this.#job!;
    this.#job = undefined;
    job.done();
  }

  #beginTurn(): boolean {
    for (let admitted = 0; admitted < this.#newcomersPerTurn && this.#doorAt < this.#door.length; ) {
      const job = this.#door[this.#doorAt++]!;
      admitted += job.viewers;
      this.#ready.push(job);
    }
    if (this.#ready.length === 0) return false;
    if (this.#doorAt * 2 > this.#door.length) {
      this.#door = this.#door.slice(this.#doorAt);
      this.#doorAt = 0;
    }
    [this.#turn, this.#ready] = [this.#ready.reverse(), this.#turn];
    return true;
  }
}
