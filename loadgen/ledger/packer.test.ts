import fc from 'fast-check';
import { expect, it } from 'vitest';
import { bodyShapeOf } from './body-shape.ts';
import { EAGER_PACKING, openLedger, recordOf } from './ledger.fixture.ts';
import { PACKING } from './packer.ts';
import { describeBody } from './written-body.ts';

const EVENTS = 30;
const NEVER = { ...PACKING, afterMs: Infinity };
const bodies = [
  bodyShapeOf('{"seq":{{sequence}},"ts":{{sentAt}},"text":"x"}', { fields: { sequence: 'seq', sentAt: 'ts' } }),
];

const index = fc.nat(EVENTS - 1);
const viewer = fc.nat(2);
const step = fc.oneof(
  { weight: 8, arbitrary: fc.record({ kind: fc.constantFrom('event', 'event', 'changed'), index, viewer }) },
  { weight: 3, arbitrary: fc.record({ kind: fc.constant('news'), index, viewer }) },
  fc.record({ kind: fc.constantFrom('snapshot', 'reconnect', 'cut', 'status'), index, viewer }),
);
const history = fc.record({
  events: fc.array(
    fc.record({
      waitMs: fc.double({ min: 0, max: 3, noNaN: true }),
      certain: fc.boolean(),
      tag: fc.option(fc.string(), { nil: undefined }),
    }),
    { minLength: EVENTS, maxLength: EVENTS },
  ),
  steps: fc.array(step, { maxLength: 80, size: 'max' }),
  watched: fc.boolean(),
  sequenced: fc.boolean(),
});

/** Viewers 0 and 1 hold the events' topic, from different times, and viewer 2 holds another. */
function play({ events, steps, watched, sequenced }, packing) {
  const run = openLedger({ viewers: 3, watched, sequenced, packing, bodies });
  const { ledger, learn, subscribe, arrive, settle } = run;
  // Events share stamps, and a stamp may be earlier than the one before it.
  const stampOf = (at: number) => 10 * Math.floor(at / 2) + (at % 7 === 0 ? 0 : 15);
  const bodyOf = (at: number, text = `é${at}`.repeat(at)) => ({ seq: at + 1, ts: stampOf(at), text });
  const records = events.map(({ waitMs, certain, tag }, at) =>
    recordOf(at + 1, 20 + 5 * at + waitMs, {
      dueAtMs: stampOf(at),
      lagMs: waitMs,
      certain,
      tag,
      body: describeBody(JSON.stringify(bodyOf(at)), bodies, 0),
    }),
  );
  for (const subscription of [0, 1, 2])
    subscribe(subscription === 1 ? 70 : 0, { subscription, topic: subscription >> 1 });
  learn(watched ? [] : records, 900);
  const statuses = [];
  for (const [turn, { kind, index, viewer }] of steps.entries()) {
    const atMs = 1000 + 100 * turn;
    const cut = { topic: 0, author: 'publisher 1', fromSequence: index + 1, toSequence: EVENTS };
    const body = bodyOf(index, kind === 'changed' ? 'other' : undefined);
    if (kind === 'news' || kind === 'cut') learn([], atMs, kind === 'cut' ? [cut] : []);
    else if (kind === 'snapshot') ledger.snapshot(viewer, index + 1, atMs, 0);
    else if (kind === 'reconnect') ledger.reconnected(viewer, atMs);
    else if (kind === 'status') statuses.push(ledger.deliveryStatus(viewer, stampOf(index)));
    else arrive(sequenced ? body.seq : NaN, body.ts, atMs, { viewer, holderOf: () => body });
  }
  const missed = [0, 1, 2].map((subscription) => settle(20_000, subscription));
  const blocks = run.logs.all.flatMap((log) => log.blocks).length;
  return { blocks, told: { counts: run.counts, ages: run.ages, statuses, missed, report: ledger.takeReport() } };
}

it('changes no count, age or finding, whatever comes of an event after it was packed', () => {
  const seen = new Set<string>();
  fc.assert(
    fc.property(history, (drawn) => {
      const { told, blocks } = play(drawn, EAGER_PACKING);
      expect(told).toEqual(play(drawn, NEVER).told);
      if (blocks > 1) for (const name of Object.keys(told.counts)) seen.add(name.split(':')[0]!);
    }),
    { seed: 1, numRuns: 400 },
  );
  expect([...seen]).toEqual(
    expect.arrayContaining(['defect', 'delivered', 'duplicated', 'lost', 'misrouted', 'recovered', 'reordered']),
  );
});

it('keeps only the last seconds of a fast feed unpacked, and still knows its first events', () => {
  const { logs, learn, subscribe, arrive, settle, counts, ages } = openLedger();
  subscribe(0);
  for (let atMs = 1; atMs <= 20_000; atMs++) {
    learn([recordOf(atMs, atMs)], atMs);
    if (atMs !== 500) arrive(atMs, atMs, atMs + 1);
  }
  expect(logs.all[0]!.recent.length).toBeLessThanOrEqual(PACKING.afterMs + PACKING.most + 1);
  arrive(100, 100, 20_002);
  expect(settle(21_000)).toEqual([[500, 500]]);
  expect(counts).toEqual({ delivered: 19_999, duplicated: 1, lost: 1 });
  expect(ages.at(-1)).toEqual(['lost', 20_500, 20_500]);
});
