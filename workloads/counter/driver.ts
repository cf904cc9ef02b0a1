import type { Driver, DriverHost } from '../../contract/driver.ts';
import { deriveSeed, drawAt } from '../../contract/random.ts';
import { type Batch, CLICKS_PATH } from './clicks.ts';
import type { CounterOptions } from './design.ts';
import type { Total } from './total.ts';

const USERS = 1_000_000;

/** By link: the clicks that were acknowledged, and those that may or may not have reached the log. */
export type SentClicks = Map<string, { acknowledged: number; doubtful: number }>;

export function driver({ seed, worker, topics, options }: DriverHost<CounterOptions>): Driver<Total, SentClicks> {
  const userSeed = deriveSeed(seed, 'users');
  const sent: SentClicks = new Map();
  let batches = 0;
  return {
    requests: {
      async clicks({ index, dueAtEpochMs, send }) {
        const link = topics[index % topics.length] ?? '';
        const users: number[] = [];
        for (let click = 0; click < options.batch; click++)
          users.push(Math.floor(drawAt(userSeed, index * options.batch + click) * USERS));
        // The id uses a counter of its own, since two entries of `requests` can have the same index and due time.
        const body: Batch = { id: `driver-${worker}-${batches++}`, link, at: dueAtEpochMs, users };
        const reply = await send({ url: CLICKS_PATH, body });
        const clicks = sent.get(link) ?? { acknowledged: 0, doubtful: 0 };
        sent.set(link, clicks);
        // A 4xx promises that nothing changed, so those clicks must not be in the log.
        const isRefused = reply.status >= 400 && reply.status < 500;
        if (!isRefused) clicks[reply.ok ? 'acknowledged' : 'doubtful'] += users.length;
      },
    },
    shown: (state, previous, record) => record('neverBackwards', state.total >= previous.total),
    notes: () => sent,
  };
}
