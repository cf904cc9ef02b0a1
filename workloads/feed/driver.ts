import type { Driver, DriverHost, DriverReply, Turn } from '../../contract/driver.ts';
import { deriveSeed, drawAt } from '../../contract/random.ts';
import { DEVICES, type Open, PATHS } from './api.ts';
import type { FeedOptions } from './design.ts';
import { FAMOUS_AUTHOR } from './graph.ts';
import type { Banner } from './new-posts.ts';
import type { Post } from './posts.ts';
import { type ShownPages, SimulatedReaders } from './simulated-readers.ts';

const LIKE_SHARE = 0.1;
/** One cold open in this many is the unhedged control. */
const CONTROL_EVERY = 3;

function publish({ index, dueAtEpochMs, send }: Turn, author: number): Promise<DriverReply> {
  return send({ url: PATHS.posts, body: { author, text: `Post ${index} by user ${author}`, at: dueAtEpochMs } });
}

export function driver({ seed, options, worker, workers }: DriverHost<FeedOptions>): Driver<Banner, ShownPages> {
  const readers = new SimulatedReaders();
  const ownReaders = Math.ceil((options.readers - worker) / workers);
  const pick = (purpose: string, { index }: Turn, choices: number): number =>
    Math.floor(drawAt(deriveSeed(seed, purpose), index) * choices);

  /** Each reader belongs to one worker, which therefore sees any repeat. */
  const visit = (purpose: string, turn: Turn, cache: Open['cache'] = 'shared'): Omit<Open, 'at'> => ({
    reader: 1 + worker + workers * pick(purpose, turn, ownReaders),
    device: pick(`${purpose} device`, turn, DEVICES),
    cache,
  });

  return {
    requests: {
      async open(turn) {
        const page = await readers.open(turn, visit('open', turn));
        // Most draws fall past the end of the page, and like nothing.
        const liked = page?.items[pick('like', turn, page.items.length / LIKE_SHARE)];
        if (liked) await turn.send({ url: PATHS.likes, body: { post: liked.post.id }, name: 'like' });
      },
      async coldOpen(turn) {
        if (turn.index % CONTROL_EVERY === 0) await readers.open(turn, visit('cold', turn, 'control'), 'controlOpen');
        else await readers.open(turn, visit('cold', turn, 'cold'));
      },
      async post(turn) {
        const own = visit('post', turn);
        const reply = await publish(turn, own.reader);
        if (!reply.ok) return;
        const { id }: Post = JSON.parse(reply.body);
        await readers.open(turn, own, 'ownOpen');
        const isFound = await readers.wasShown(own.reader, id);
        if (isFound !== undefined) turn.readBack(isFound);
      },
      async famousPost(turn) {
        await publish(turn, FAMOUS_AUTHOR);
      },
    },
    notes: () => readers.notes,
  };
}
