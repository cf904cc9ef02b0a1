/** The same piece of work for some number of viewers. */
export interface Job {
  readonly viewers: number;
  readonly eachMs: number;
  done(): void;
}

/**
 * The work of some identical single-threaded processes, which share it evenly. Like an event loop it goes in turns.
 * Each turn does all that is ready and then a bounded number of new connections, so that a burst of joins does not hold
 * up the next event.
 */
export class WorkQueue {
  readonly processes: number;
  /** The time that the current job still needs, for a process with a core to itself. */
  leftMs = 0;
  /** The CPU that each process has used. */
  busyMs = 0;

  readonly #newcomersPerTurn: number;
  #job: Job | undefined;
  /** The jobs that are left in this turn, in reverse order. */
  #turn: Job[] = [];
  #ready: Job[] = [];
  #newcomers: Job[] = [];
  #nextNewcomer = 0;

  constructor(processes: number, newcomersPerTurn: number) {
    this.processes = processes;
    this.#newcomersPerTurn = newcomersPerTurn * processes;
  }

  /** Adds work for the next turn. */
  push(job: Job): void {
    this.#ready.push(job);
  }

  /** Adds work that waits as new connections do, of which each turn takes only a bounded number. */
  admit(job: Job): void {
    this.#newcomers.push(job);
  }

  /** Adds work that directly follows the job just done, as the sends of one loop over all viewers do. */
  pushNext(jobs: readonly Job[]): void {
    for (const job of jobs.toReversed()) this.#turn.push(job);
  }

  /** Drops all that is not done, and gives it. */
  clear(): Job[] {
    const jobs = [this.#job ?? [], this.#turn, this.#ready, this.#newcomers.slice(this.#nextNewcomer)].flat();
    this.#job = undefined;
    this.#turn = [];
    this.#ready = [];
    this.#newcomers = [];
    this.#nextNewcomer = 0;
    return jobs;
  }

  /** Starts the next job if none is under way, and gives whether one is under way now. */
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
    for (let admitted = 0; admitted < this.#newcomersPerTurn && this.#nextNewcomer < this.#newcomers.length; ) {
      const job = this.#newcomers[this.#nextNewcomer++]!;
      admitted += job.viewers;
      this.#ready.push(job);
    }
    if (this.#ready.length === 0) return false;
    if (this.#nextNewcomer * 2 > this.#newcomers.length) {
      this.#newcomers = this.#newcomers.slice(this.#nextNewcomer);
      this.#nextNewcomer = 0;
    }
    [this.#turn, this.#ready] = [this.#ready.reverse(), this.#turn];
    return true;
  }
}
