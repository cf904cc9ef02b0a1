import type { Driver, DriverHost } from '../../contract/driver.ts';
import { deriveSeed, drawAt } from '../../contract/random.ts';
import { type Batch, CLICKS_PATH } from './clicks.ts';
import type { CounterOptions } from './design.ts';
import type { Total } from './total.ts';

const USERS = 1_000_000;

/** By link: the clicks that were acknowledged, and those that may or may not have reached the log. */
export type SentClicks = Map<string, { acknowledged: number; doubtful: number }>;

export function driver({ seed, topics, options }: DriverHost<CounterOptions>): Driver<Total, SentClicks> {
  const userSeed = deriveSeed(seed, 'users');
  const sent: SentClicks = new Map();
  return {
    requests: {
      async clicks({ index, dueAtMs, dueAtEpochMs, send }) {
        const link = topics[index % topics.length] ?? '';
        const users: number[] = [];
        for (let click = 0; click < options.batch; click++)
          users.push(Math.floor(drawAt(userSeed, index * options.batch + click) * USERS));
        // Two entries of `requests` count their turns apart, so the index alone would repeat.
        const body: Batch = { id: `${dueAtMs}-${index}`, link, at: dueAtEpochMs, users };
        const reply = await send({ url: CLICKS_PATH, body });
        const clicks = sent.get(link) ?? { acknowledged: 0, doubtful: 0 };
        sent.set(link, clicks);
        if (!reply.ok) clicks.doubtful += users.length;
        else if (!JSON.parse(reply.body).isRepeat) clicks.acknowledged += users.length;
      },
    },
    shown: (state, previous, record) => record('neverBackwards', state.total >= previous.total),
    notes: () => sent,
  };
}
