import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Intake } from './intake.ts';
import { Ledger } from './ledger.ts';

/** One viewer of one topic, with every credit kept. */
function watch({ published = true, latestOnly = false } = {}) {
  const counts: Record<string, number> = {};
  const ages: [string, number, number][] = [];
  const add = (name: string, weight: number) => {
    counts[name] = (counts[name] ?? 0) + weight;
  };
  const recorder = {
    count: (_viewer, name, _at, weight) => add(name, weight),
    sample() {},
    delivery(_viewer, outcome, _tag, _dueAtMs, ageMs, lagMs, weight) {
      add(outcome, weight);
      ages.push([outcome, ageMs, ageMs - lagMs]);
    },
  };
  const ledger = new Ledger(1, latestOnly, recorder);
  const intake = new Intake(ledger, recorder, { topic: Uint32Array.of(0) }, 1, published);
  const tell = (sequence: number, atMs: number, more = {}) =>
    intake.learn({
      records: [
        {
          topic: 0,
          sequence,
          dueAtMs: atMs,
          publishedAtMs: atMs,
          acceptedAtMs: atMs,
          lagMs: 0,
          certain: true,
          ...more,
        },
      ],
      publishedThroughMs: atMs,
      dueThroughMs: atMs,
    });
  const settle = (atMs: number) => {
    intake.learn({ records: [], publishedThroughMs: Infinity, dueThroughMs: Infinity });
    return ledger.settle(0, intake.logOf(0), atMs);
  };
  return { counts, ages, ledger, intake, tell, settle };
}

describe('on a clock that is up to 20 ms behind the publisher', () => {
  it('counts an event that seems to arrive before it was published', () => {
    const { ledger, intake, tell, settle, counts } = watch();
    ledger.clockMarginMs = 20;
    ledger.subscribed(0, 0, true);
    intake.learn({ records: [], publishedThroughMs: 995, dueThroughMs: 995 });
    intake.event(0, 1, 1000, 982, 0);
    tell(1, 1000);
    tell(2, 2000);
    intake.snapshot(0, 2, 1982, 0);
    expect([settle(3000), counts]).toEqual([[], { delivered: 1, recovered: 1 }]);
  });

  it('owes nothing that may have come before the subscription, and all that cannot have', () => {
    const { ledger, tell, settle } = watch();
    ledger.clockMarginMs = 20;
    ledger.subscribed(0, 1000, true);
    tell(1, 1019);
    tell(2, 1020);
    expect(settle(3000)).toEqual([[2, 2]]);
  });
});

describe('with a publisher', () => {
  it('ends the age of each outcome where the definition says', () => {
    const { ledger, intake, tell, settle, ages } = watch();
    ledger.subscribed(0, 0, true);
    for (const sequence of [1, 2, 3]) tell(sequence, sequence * 100);
    intake.event(0, 1, NaN, 110, 0);
    intake.snapshot(0, 2, 450, 0);
    expect(settle(1000)).toEqual([[3, 3]]);
    expect(ages.map(([outcome, age]) => [outcome, age])).toEqual([
      ['delivered', 10],
      ['recovered', 250],
      ['lost', 700],
    ]);
  });

  it('keeps the time of arrival of an event that beats the answer to its publish', () => {
    const { ledger, intake, tell, ages } = watch();
    ledger.subscribed(0, 0, true);
    intake.event(0, 7, NaN, 105, 0);
    expect(ages).toEqual([]);
    tell(7, 100);
    expect(ages).toEqual([['delivered', 5, 5]]);
  });

  it("passes over an earlier run's events, whose sequences this run then uses", () => {
    const { ledger, intake, tell, settle, counts } = watch();
    ledger.subscribed(0, 0, false);
    for (const sequence of [1, 2, 3]) intake.event(0, sequence, -60_000, 5, 0);
    tell(1, 1000);
    intake.event(0, 1, 1000, 1005, 0);
    tell(2, 2000);
    intake.event(0, 2, -60_000, 2001, 0);
    settle(3000);
    expect(counts).toEqual({ chatter: 4, delivered: 1, lost: 1 });
  });

  it("tells an earlier run's first event from this run's, when a viewer joins just as that is published", () => {
    const { ledger, intake, tell, settle, counts } = watch();
    ledger.subscribed(0, 0, false);
    tell(1, 1);
    intake.event(0, 1, -60_000, 2, 0);
    intake.event(0, 1, 1, 3, 0);
    settle(1000);
    expect(counts).toEqual({ chatter: 1, delivered: 1 });
  });

  it('counts events that the target stamps by a slow clock of its own', () => {
    const { ledger, intake, tell, settle, counts } = watch();
    ledger.subscribed(0, 0, true);
    tell(1, 100);
    intake.event(0, 1, -60_000, 105, 0);
    settle(1000);
    expect(counts).toEqual({ delivered: 1 });
  });

  it('owes a publish of unknown fate to nobody, until somebody sees it', () => {
    for (const isSeen of [false, true]) {
      const { ledger, tell, settle, counts } = watch();
      ledger.subscribed(0, 0, true);
      tell(1, 100, { certain: false });
      if (isSeen) tell(1, 100);
      settle(1000);
      expect(counts).toEqual(isSeen ? { lost: 1 } : {});
    }
  });

  it('does not let a snapshot cover what had not been published', () => {
    const { ledger, intake, tell, settle, counts } = watch();
    ledger.subscribed(0, 0, true);
    tell(1, 100);
    intake.snapshot(0, 9999, 150, 0);
    tell(2, 200);
    settle(1000);
    expect(counts).toEqual({ recovered: 1, lost: 1 });
  });

  it('owes from half a second after an unconfirmed subscription, or from its first event', () => {
    const quiet = watch();
    const prompt = watch();
    for (const { ledger, tell } of [quiet, prompt]) {
      ledger.subscribed(0, 0, false);
      for (const sequence of [1, 2, 3, 4]) tell(sequence, sequence * 150);
    }
    prompt.intake.event(0, 2, NaN, 305, 0);
    expect(quiet.settle(1000)).toEqual([[4, 4]]);
    expect(prompt.settle(1000)).toEqual([[3, 4]]);
    expect(prompt.counts).toEqual({ delivered: 1, lost: 2 });
  });

  it('ends a superseded event when its successor comes', () => {
    const { ledger, intake, tell, settle, ages } = watch({ latestOnly: true });
    ledger.subscribed(0, 0, true);
    for (const sequence of [1, 2, 3]) tell(sequence, sequence * 100);
    intake.event(0, 2, NaN, 210, 0);
    settle(1000);
    expect(ages.map(([outcome, age]) => [outcome, age])).toEqual([
      ['superseded', 110],
      ['delivered', 10],
      ['lost', 700],
    ]);
  });
});

describe('with no publisher', () => {
  it('gives events that nobody saw an age with its doubt', () => {
    const { ledger, intake, settle, counts, ages } = watch({ published: false });
    ledger.subscribed(0, 0, true);
    intake.event(0, 500, 100, 101, 0);
    intake.event(0, 504, 500, 501, 0);
    expect(settle(1000)).toEqual([[501, 503]]);
    expect(counts).toEqual({ delivered: 2, lost: 3 });
    expect(ages.at(-1)).toEqual(['lost', 900, 500]);
  });

  it('takes no longer over a jump of a trillion', () => {
    const { ledger, intake, settle, counts } = watch({ published: false });
    ledger.subscribed(0, 0, true);
    intake.event(0, 1, 100, 101, 0);
    intake.event(0, 1e12, 200, 201, 0);
    settle(1000);
    expect(counts.lost).toBe(1e12 - 2);
  });

  it('notices numbering that starts again, and a clock that is ahead', () => {
    const { ledger, intake, counts } = watch({ published: false });
    ledger.subscribed(0, 0, true);
    intake.event(0, 90, 140, 100, 0);
    intake.event(0, 1, 5000, 5001, 0);
    expect(counts.sequenceRestarts).toBe(1);
    expect(intake.clockErrorMs).toBe(40);
  });
});

const EVENTS = 12;
const step = fc.oneof(
  { weight: 8, arbitrary: fc.record({ kind: fc.constant('event'), index: fc.nat(EVENTS - 1) }) },
  fc.record({ kind: fc.constant('snapshot'), index: fc.nat(EVENTS - 1) }),
  fc.record({ kind: fc.constant('reconnect'), index: fc.constant(0) }),
);

it('agrees with a ledger that remembers everything, for any history and however late the news', () => {
  const history = fc.record({
    steps: fc.array(step, { maxLength: 40 }),
    owed: fc.tuple(fc.nat(EVENTS), fc.nat(EVENTS)),
    toldAfter: fc.nat(40),
    stride: fc.constantFrom(1, 7),
    latestOnly: fc.boolean(),
  });
  fc.assert(
    fc.property(history, ({ steps, owed, toldAfter, stride, latestOnly }) => {
      const [from, until] = owed.toSorted((a, b) => a - b);
      const { ledger, intake, tell, settle, counts } = watch({ latestOnly });
      const sequenceOf = (index: number) => 1000 + index * stride;
      const tellAll = () => {
        for (let index = 0; index < EVENTS; index++) tell(sequenceOf(index), index * 10 + 5);
      };
      ledger.subscribed(0, from * 10, true);
      ledger.owedUntilMs[0] = until * 10;

      const expected: Record<string, number> = {};
      const ended = new Set<number>();
      const note = (name: string, index: number) => {
        if (index >= from && index < until) expected[name] = (expected[name] ?? 0) + 1;
      };
      const end = (outcome: string, index: number) => {
        if (!ended.has(index)) note(outcome, index);
        ended.add(index);
      };
      const endBelow = (outcome: string, limit: number) => {
        for (let index = 0; index < limit; index++) end(outcome, index);
      };
      let onConnection: number[] = [];
      let isReplay = false;

      for (const [at, { kind, index }] of steps.entries()) {
        if (at === toldAfter) tellAll();
        const atMs = 1000 + at;
        if (kind === 'reconnect') {
          intake.reconnected(0, atMs);
          onConnection = [];
          isReplay = true;
        } else if (kind === 'snapshot') {
          intake.snapshot(0, sequenceOf(index), atMs, 0);
          endBelow('recovered', index + 1);
        } else {
          intake.event(0, sequenceOf(index), NaN, atMs, 0);
          const newest = Math.max(-1, ...onConnection);
          if (latestOnly ? index === newest : onConnection.includes(index)) note('duplicated', index);
          else if (index < newest) note('reordered', index);
          onConnection.push(index);
          if (latestOnly) endBelow('superseded', index);
          end(isReplay ? 'recovered' : 'delivered', index);
        }
      }
      if (toldAfter >= steps.length) tellAll();
      intake.learn({ records: [], publishedThroughMs: Infinity, dueThroughMs: Infinity });
      const wasComplete = ledger.isComplete(0, intake.logOf(0));
      settle(5000);
      endBelow('lost', EVENTS);

      expect(counts).toEqual(expected);
      expect(wasComplete).toBe(counts.lost === undefined);
      const { delivered = 0, recovered = 0, superseded = 0, lost = 0 } = counts;
      expect(delivered + recovered + superseded + lost).toBe(until - from);
    }),
    { seed: 1, numRuns: 3000 },
  );
});
