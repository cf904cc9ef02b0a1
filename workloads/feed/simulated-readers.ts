import { createHash } from 'node:crypto';
import type { Turn } from '../../contract/driver.ts';
import { formatMs } from '../../contract/format.ts';
import { type Impressions, type Open, PATHS, type Page } from './api.ts';
import { FAMOUS_AUTHOR } from './graph.ts';

/** What one worker's readers were shown. */
export interface ShownPages {
  readonly pages: (readonly [position: number, digest: string])[];
  /** The reader of each open that failed, and so may or may not be in the log. */
  readonly doubtful: number[];
}

export const digestOf = ({ reader, model, shown }: Impressions): string =>
  createHash('sha1')
    .update(JSON.stringify([reader, model, shown]))
    .digest('base64');

interface Reader {
  readonly shown: Set<number>;
  readonly underWay: Set<Promise<unknown>>;
}

/** Opens feeds, and remembers each page across devices. All of a reader's opens must go through the same one. */
export class SimulatedReaders {
  readonly notes: ShownPages = { pages: [], doubtful: [] };
  readonly #readers = new Map<number, Reader>();

  /** Gives no page if the open failed. */
  async open(turn: Turn, open: Omit<Open, 'at'>, name?: string): Promise<Page | undefined> {
    const { underWay } = this.#reader(open.reader);
    const opening = this.#open(turn, open, name);
    underWay.add(opening);
    return opening.finally(() => underWay.delete(opening));
  }

  /**
   * Waits for the reader's other devices, since a post is shown only once and one of them may have got it. Gives
   * `undefined` if it may have been on a page that never arrived.
   */
  async wasShown(reader: number, post: number): Promise<boolean | undefined> {
    const { shown, underWay } = this.#reader(reader);
    if (!shown.has(post)) await Promise.all(underWay);
    if (shown.has(post)) return true;
    return this.notes.doubtful.includes(reader) ? undefined : false;
  }

  async #open(turn: Turn, open: Omit<Open, 'at'>, name: string | undefined): Promise<Page | undefined> {
    const { reader } = open;
    const reply = await turn.send({ url: PATHS.opens, body: { ...open, at: turn.dueAtEpochMs }, name });
    if (!reply.ok) {
      this.notes.doubtful.push(reader);
      return undefined;
    }
    const page: Page = JSON.parse(reply.body);
    const { position, model, items } = page;
    const seen = this.#reader(reader).shown;
    const before = seen.size;
    for (const { post } of items) {
      if (seen.has(post.id))
        turn.rule(
          'noRepeats',
          false,
          () =>
            `reader ${reader} was shown post ${post.id} again on device ${open.device}, in an open due at ${formatMs(turn.dueAtMs)}`,
        );
      seen.add(post.id);
    }
    const fresh = seen.size - before;
    const famous = items.filter(({ post }) => post.author === FAMOUS_AUTHOR).length;
    turn.record('noRepeats', true, fresh);
    turn.record('pageSize', items.length);
    turn.record('famousPostsShown', famous);
    const shown = items.map(({ post, score }, index) => [post.id, score, index + 1] as const);
    this.notes.pages.push([position, digestOf({ reader, model, shown })]);
    return page;
  }

  #reader(number: number): Reader {
    const reader = this.#readers.get(number) ?? { shown: new Set(), underWay: new Set() };
    this.#readers.set(number, reader);
    return reader;
  }
}
