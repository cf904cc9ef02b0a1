import type { Log, ServiceHost } from '../../stack-api/service.ts';
import { Batches } from '../batches.ts';
import type { Boards, Outcome, Page, Range } from './boards.ts';
import type { LeaderboardDesign } from './design.ts';
import type { Fact } from './facts.ts';

/** Keeps a batch well under the log's limit of 1 MB. */
const MAX_BATCH = 1000;

export interface BoardWriterParts extends Pick<ServiceHost, 'record'>, Pick<LeaderboardDesign, 'replayed'> {
  readonly log: Log<readonly Fact[]>;
  readonly boards: Boards;
}

/** The one writer of the log and the boards. It gives no rank while the boards are behind the log. */
export class BoardWriter {
  readonly #parts: BoardWriterParts;
  readonly #batches = new Batches(MAX_BATCH, (facts: Fact[]) => this.#write(facts));
  /** The highest position of the log that Redis has had. If it now has less, its data was lost. */
  #applied = 0;
  #behindSinceMs: number | undefined = performance.now();

  constructor(parts: BoardWriterParts) {
    this.#parts = parts;
  }

  /** Resolves once the fact is logged, with no outcome if the boards are behind. */
  submit(fact: Fact): Promise<Outcome | undefined> {
    return this.#batches.add(fact);
  }

  /** Gives nothing while the boards are behind. */
  read(range: Range): Promise<Page | undefined> {
    return this.#ifCaughtUp(() => this.#parts.boards.read(range, this.#applied));
  }

  /** Replays what Redis lacks, which after a loss is everything. Rejects while Redis or the log is away. */
  async catchUp(): Promise<void> {
    const behindSinceMs = this.#behindSinceMs;
    if (behindSinceMs === undefined) return;
    const wasLost = (await this.#parts.boards.through()) < this.#applied;
    const beganMs = performance.now();
    // The log grows during a replay. Two passes leave little, and writes wait during the third so that it can finish.
    await this.#replay();
    await this.#replay();
    await this.#batches.between(async () => {
      await this.#replay();
      this.#behindSinceMs = undefined;
    });
    if (!wasLost) return;
    this.#parts.record('rebuildMs', performance.now() - beganMs);
    this.#parts.record('outageMs', performance.now() - behindSinceMs);
  }

  async #replay(): Promise<void> {
    const { log, boards, replayed } = this.#parts;
    const end = await log.replay(await boards.through(), async (entries) => {
      await Promise.all(entries.map(({ position, value }) => boards.reapply(position, replayed(value))));
    });
    this.#applied = end;
  }

  async #write(facts: readonly Fact[]): Promise<(index: number) => Outcome | undefined> {
    try {
      const { position } = await this.#parts.log.append(facts);
      const outcomes = await this.#ifCaughtUp(() => this.#parts.boards.apply(position, facts));
      if (outcomes !== undefined) this.#applied = position;
      return (index) => outcomes?.[index];
    } catch (error) {
      // The batch may be in the log all the same.
      this.#behindSinceMs ??= performance.now();
      throw error;
    }
  }

  async #ifCaughtUp<Result>(call: () => Promise<Result>): Promise<Result | undefined> {
    if (this.#behindSinceMs !== undefined) return undefined;
    try {
      return await call();
    } catch (error) {
      console.error(`The boards are behind the log: ${error}`);
      this.#behindSinceMs ??= performance.now();
      return undefined;
    }
  }
}
