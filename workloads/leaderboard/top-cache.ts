import { randomUUID } from 'node:crypto';
import type { LiveTopics } from '../../stack-api/service.ts';
import type { BoardWriter } from './board-writer.ts';
import { TOP } from './standing.ts';
import { boardOf, diffOf, type Shown, type Top, type View } from './top.ts';

/** One board's top 100, for readers and spectators alike. While the boards are behind it keeps the last that it had. */
export class TopCache {
  top: Top = [];
  isStale = true;
  readonly #view: View;
  readonly #writer: BoardWriter;
  readonly #live: LiveTopics<Shown>;
  readonly #topics: readonly string[];
  #publishedThrough: number;

  constructor(view: View, writer: BoardWriter, live: LiveTopics<Shown>, topics: readonly string[]) {
    this.#view = view;
    this.#writer = writer;
    this.#live = live;
    this.#topics = topics;
    this.#publishedThrough = Math.min(Number.MAX_SAFE_INTEGER, ...topics.map((topic) => live.state(topic).through));
  }

  async refresh(dueAtMs: number): Promise<void> {
    const board = boardOf(this.#view, dueAtMs);
    const page = await this.#writer.read({ board, from: 1, count: TOP, changedAfter: this.#publishedThrough });
    this.isStale = page === undefined;
    if (page === undefined) return;
    this.top = page.standings;
    // A new week changes the top with no request behind it.
    const sentAt = Math.min(dueAtMs, page.changedAtMs);
    await Promise.all(
      this.#topics.map(async (topic) => {
        const data = diffOf(this.#live.state(topic).top, page.standings, page.through);
        if (data.entered.length + data.left.length > 0)
          await this.#live.submit(topic, { id: randomUUID(), sentAt, data });
      }),
    );
    this.#publishedThrough = page.through;
  }
}
