import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { EAGER_PACKING, openLedger } from './ledger.fixture.ts';
import { PACKING } from './packer.ts';

describe('on a clock that is up to 20 ms behind the publisher', () => {
  it('counts an event that seems to arrive before it was published', () => {
    const { ledger, learn, subscribe, tell, arrive, settle, counts } = openLedger();
    ledger.widenClockMargin(20);
    subscribe(0);
    learn([], 995);
    arrive(1, 1000, 982);
    tell(1, 1000);
    tell(2, 2000);
    ledger.snapshot(0, 2, 1982, 0);
    expect([settle(3000), counts]).toEqual([[], { delivered: 1, recovered: 1 }]);
  });

  it('owes nothing that may have come before the subscription, and all that cannot have', () => {
    const { ledger, subscribe, tell, settle } = openLedger();
    ledger.widenClockMargin(20);
    subscribe(1000);
    tell(1, 1019);
    tell(2, 1020);
    expect(settle(3000)).toEqual([[2, 2]]);
  });
});

describe('with a publisher', () => {
  it('ends the age of each outcome where the definition says', () => {
    const { ledger, subscribe, tell, arrive, settle, ages } = openLedger();
    subscribe(0);
    for (const sequence of [1, 2, 3]) tell(sequence, sequence * 100);
    arrive(1, NaN, 110);
    ledger.snapshot(0, 2, 450, 0);
    expect(settle(1000)).toEqual([[3, 3]]);
    expect(ages.map(([outcome, age]) => [outcome, age])).toEqual([
      ['delivered', 10],
      ['recovered', 250],
      ['lost', 700],
    ]);
  });

  it('keeps the time of arrival of an event that beats the answer to its publish', () => {
    const { subscribe, tell, arrive, ages } = openLedger();
    subscribe(0);
    arrive(7, NaN, 105);
    expect(ages).toEqual([]);
    tell(7, 100);
    expect(ages).toEqual([['delivered', 5, 5]]);
  });

  it("passes over an earlier run's events, whose sequences this run then uses", () => {
    const { subscribe, tell, arrive, settle, counts } = openLedger();
    subscribe(0, { isConfirmed: false });
    for (const sequence of [1, 2, 3]) arrive(sequence, -60_000, 5);
    tell(1, 1000);
    arrive(1, 1000, 1005);
    tell(2, 2000);
    arrive(2, -60_000, 2001);
    settle(3000);
    expect(counts).toEqual({ chatter: 4, delivered: 1, lost: 1 });
  });

  it("tells an earlier run's first event from this run's, when a viewer joins just as that is published", () => {
    const { subscribe, tell, arrive, settle, counts } = openLedger();
    subscribe(0, { isConfirmed: false });
    tell(1, 1);
    arrive(1, -60_000, 2);
    arrive(1, 1, 3);
    settle(1000);
    expect(counts).toEqual({ chatter: 1, delivered: 1 });
  });

  it('counts events that the target stamps by a slow clock of its own', () => {
    const { subscribe, tell, arrive, settle, counts } = openLedger();
    subscribe(0);
    tell(1, 100);
    arrive(1, -60_000, 105);
    settle(1000);
    expect(counts).toEqual({ delivered: 1 });
  });

  it('owes a publish of unknown fate to nobody, until somebody sees it', () => {
    for (const isSeen of [false, true]) {
      const { subscribe, tell, settle, counts } = openLedger();
      subscribe(0);
      tell(1, 100, { certain: false });
      if (isSeen) tell(1, 100);
      settle(1000);
      expect(counts).toEqual(isSeen ? { lost: 1 } : {});
    }
  });

  it('does not let a snapshot cover what had not been published, and loses what a viewer would then discard', () => {
    const { ledger, subscribe, tell, arrive, settle, counts } = openLedger();
    subscribe(0);
    tell(1, 100);
    ledger.snapshot(0, 9999, 150, 0);
    tell(2, 200);
    arrive(2, 200, 205);
    settle(1000);
    expect(counts).toEqual({ recovered: 1, lost: 1 });
    expect(ledger.takeReport().findings).toContain('snapshotAhead');
  });

  it('owes from half a second after an unconfirmed subscription, or from its first event', () => {
    const quiet = openLedger();
    const prompt = openLedger();
    for (const { subscribe, tell } of [quiet, prompt]) {
      subscribe(0, { isConfirmed: false });
      for (const sequence of [1, 2, 3, 4]) tell(sequence, sequence * 150);
    }
    prompt.arrive(2, NaN, 305);
    expect(quiet.settle(1000)).toEqual([[4, 4]]);
    expect(prompt.settle(1000)).toEqual([[3, 4]]);
    expect(prompt.counts).toEqual({ delivered: 1, lost: 2 });
  });

  it('ends a superseded event when its successor comes', () => {
    const { subscribe, tell, arrive, settle, ages } = openLedger({ latestOnly: true });
    subscribe(0);
    for (const sequence of [1, 2, 3]) tell(sequence, sequence * 100);
    arrive(2, NaN, 210);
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
    const { subscribe, arrive, settle, counts, ages } = openLedger({ watched: true });
    subscribe(0);
    arrive(500, 100, 101);
    arrive(504, 500, 501);
    expect(settle(1000)).toEqual([[501, 503]]);
    expect(counts).toEqual({ delivered: 2, lost: 3 });
    expect(ages.at(-1)).toEqual(['lost', 900, 500]);
  });

  it('owes an event from before the first that it knew of, once some viewer has seen that', () => {
    const { subscribe, arrive, settle, counts } = openLedger({ watched: true, viewers: 2 });
    for (const subscription of [0, 1]) subscribe(0, { subscription });
    for (const viewer of [0, 1]) arrive(501, 200, 201, { viewer });
    arrive(500, 100, 202);
    expect([settle(1000), settle(1000, 1)]).toEqual([[], [[500, 500]]]);
    expect(counts).toEqual({ delivered: 3, reordered: 1, lost: 1 });
  });

  it('takes no longer over a jump of a trillion', () => {
    const { subscribe, arrive, settle, counts } = openLedger({ watched: true });
    subscribe(0);
    arrive(1, 100, 101);
    arrive(1e12, 200, 201);
    settle(1000);
    expect(counts.lost).toBe(1e12 - 2);
  });

  it('notices numbering that starts again, and a clock that is ahead', () => {
    const { ledger, subscribe, arrive } = openLedger({ watched: true });
    subscribe(0);
    arrive(90, 140, 100);
    arrive(1, 5000, 5001);
    expect(ledger.takeReport()).toMatchObject({
      findings: expect.arrayContaining(['sequenceRestarted']),
      clockErrorMs: 40,
    });
  });
});

describe('with no publisher, where the clock or the counter is odd', () => {
  it('still owes events after the clock steps back', () => {
    const { ledger, subscribe, arrive, settle, counts } = openLedger({ watched: true, viewers: 2 });
    subscribe(0);
    arrive(1, 100, 101);
    subscribe(1000, { subscription: 1 });
    for (const sequence of [2, 3, 4]) arrive(sequence, sequence * 1000 - 60_000, sequence * 1000 + 1);
    arrive(3, -57_000, 3002, { viewer: 1 });
    expect([settle(9000), settle(9000, 1)]).toEqual([
      [],
      [
        [2, 2],
        [4, 4],
      ],
    ]);
    expect(counts).toEqual({ delivered: 5, lost: 2 });
    expect(ledger.takeReport().clockErrorMs).toBe(60_000);
  });

  it('follows a long sequence past the point where its last digits start again', () => {
    const { subscribe, arrive, settle, counts } = openLedger({ watched: true });
    subscribe(0);
    for (const [index, sequence] of [1e15 - 2, 1e15 - 1, 0, 2].entries()) arrive(sequence, 100 + index, 101 + index);
    settle(1000);
    expect(counts).toEqual({ delivered: 4, lost: 1 });
  });

  it('sees no loss in numbers that went to another topic, and still sees what one viewer missed', () => {
    const { subscribe, arrive, settle, counts } = openLedger({ watched: true, viewers: 3 });
    for (const viewer of [0, 1, 2]) subscribe(0, { subscription: viewer, topic: viewer % 2 });
    for (let sequence = 1; sequence <= 10; sequence++)
      for (const viewer of sequence % 2 === 0 ? [1] : sequence === 5 ? [0] : [0, 2])
        arrive(sequence, sequence * 10, sequence * 10 + 1, { viewer });
    expect([0, 1, 2].map((subscription) => settle(1000, subscription))).toEqual([[], [], [[5, 5]]]);
    expect(counts).toEqual({ delivered: 14, lost: 1 });
  });
});

describe('with viewers as authors', () => {
  it('owes a write that nobody saw, unless its connection was cut', () => {
    for (const isCut of [false, true]) {
      const { learn, subscribe, tell, arrive, settle } = openLedger({ hasSeveralAuthors: true });
      subscribe(0);
      for (const sequence of [1, 2]) tell(sequence, sequence * 100, { author: 'viewer 7' });
      arrive(1, 100, 205);
      if (isCut) learn([], 300, [{ topic: 0, author: 'viewer 7', fromSequence: 1, toSequence: 2 }]);
      expect(settle(1000)).toEqual(isCut ? [] : [[2, 2]]);
    }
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
    packing: fc.constantFrom(PACKING, EAGER_PACKING),
  });
  fc.assert(
    fc.property(history, ({ steps, owed, toldAfter, stride, latestOnly, packing }) => {
      const [from, until] = owed.toSorted((a, b) => a - b);
      const { ledger, learn, subscribe, tell, arrive, settle, counts } = openLedger({ latestOnly, packing });
      const sequenceOf = (index: number) => 1000 + index * stride;
      const tellAll = () => {
        for (let index = 0; index < EVENTS; index++) tell(sequenceOf(index), index * 10 + 5);
      };
      subscribe(from * 10, { untilMs: until * 10 });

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
        if (at > toldAfter) learn([], atMs - 10);
        if (kind === 'reconnect') {
          ledger.reconnected(0, atMs);
          onConnection = [];
          isReplay = true;
        } else if (kind === 'snapshot') {
          ledger.snapshot(0, sequenceOf(index), atMs, 0);
          endBelow('recovered', index + 1);
        } else {
          arrive(sequenceOf(index), NaN, atMs);
          const newest = Math.max(-1, ...onConnection);
          if (latestOnly ? index === newest : onConnection.includes(index)) note('duplicated', index);
          else if (index < newest) note('reordered', index);
          onConnection.push(index);
          if (latestOnly) endBelow('superseded', index);
          end(isReplay ? 'recovered' : 'delivered', index);
        }
      }
      if (toldAfter >= steps.length) tellAll();
      ledger.seal();
      const wasComplete = ledger.deliveryStatus(0) === 'current';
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
