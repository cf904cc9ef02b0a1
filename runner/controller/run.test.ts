import { expect, test } from 'vitest';
import { Schedule } from '../../loadgen/plan/schedule.ts';
import { Run } from './run.ts';

/** A run whose one worker has no viewers, and claims to have seen the events with these sequences. */
function runOf({ feed, seen }) {
  const records = [];
  let reply: (message: object) => void;
  const worker = {
    onLost() {},
    onMessage(listener) {
      reply = listener;
    },
    send({ type, news }) {
      if (type === 'news') records.push(...news.records);
      if (type === 'plan') reply({ type: 'ready', planned: [0] });
      if (type === 'drain') reply({ type: 'drained' });
      if (type === 'settle') reply({ type: 'settled', pictures: [], examples: [], topics: [], silentTopics: [] });
      if (type !== 'flush') return;
      const sightings = records.filter(({ sequence }) => seen.includes(sequence));
      reply({
        type: 'tick',
        tick: { cells: [], connected: [], findings: [], listening: [], sightings, clockErrorMs: 0, cpuSeconds: 0 },
      });
      reply({ type: 'flushed' });
    },
  };
  return new Run({
    scenario: { windows: {}, generator: { maxLag: 30_000 } },
    plan: {
      durationMs: 200,
      drainMs: 60_000,
      joinTimeoutMs: 0,
      // An impaired group keeps the undisturbed figures apart, as a planned fault would.
      groups: [{ name: 'all', link: {} }],
      target: { url: [''] },
      workers: 1,
      origin: 'authors',
      publisher: { authors: 1 },
      sequenced: true,
    },
    gatewayNames: ['one'],
    workers: [worker],
    faults: [],
    feed,
  });
}

test.each([
  [[2], [expect.stringContaining('The fate of 1 ')]],
  [[1], []],
])(
  'with publishes of unknown fate before and in a fault, doubts only an unseen one from before: saw %j',
  async (seen, doubts) => {
    const run = runOf({
      seen,
      feed: {
        publisher: { serial: true, send: async () => ({ fate: 'unknown', cause: 'ECONNRESET' }) },
        schedule: new Schedule({ at: 0, rate: 10 }, 1, 200),
        authors: [1],
        describe: () => undefined,
        topicName: () => '',
        base: () => 0,
        item: () => ({}),
        body: () => '',
      },
    });
    // A fault takes in what was due up to a second before it, which here is the second publish.
    run.disturb({ fromMs: 1100, untilMs: Infinity });
    await run.execute();
    expect(run.measure().generator.problems).toEqual(doubts);
  },
);
