import { describe, expect, it } from 'vitest';
import { openLedger, recordOf } from './ledger.fixture.ts';

const shaped = (holder: object) => ({ holderOf: () => holder });
const EVENT = shaped({ ts: 0 });

describe('with no sequence, and other messages that have a stamp', () => {
  it('still finds loss when the first event is held behind one of them', () => {
    const { subscribe, tell, arrive, learn, settle, counts } = openLedger({ sequenced: false });
    subscribe(0);
    tell(1, 100);
    arrive(NaN, 150, 151);
    arrive(NaN, 100, 250);
    tell(2, 300);
    learn([], 2000);
    settle(3000);
    expect(counts).toEqual({ chatter: 1, delivered: 1, lost: 1 });
  });

  it('does not take heartbeats for events that the server stamped again', () => {
    const { subscribe, tell, arrive, learn, settle, counts } = openLedger({ sequenced: false });
    subscribe(0);
    tell(1, 100);
    arrive(NaN, 103, 104, shaped({ type: 'ping', ts: 103 }));
    learn([], 2000);
    settle(3000);
    expect(counts).toEqual({ chatter: 1, lost: 1 });
  });

  it("does not take one for a double when its stamp is an event's by chance", () => {
    const { subscribe, tell, arrive, learn, settle, counts } = openLedger({ sequenced: false });
    const other = shaped({ online: 7, ts: 0 });
    subscribe(0);
    arrive(NaN, 50, 51, other);
    tell(1, 100);
    arrive(NaN, 100, 102, EVENT);
    arrive(NaN, 150, 151, other);
    tell(2, 200);
    arrive(NaN, 200, 202, EVENT);
    learn([], 2000);
    tell(3, 2100);
    arrive(NaN, 2100, 2101, other);
    arrive(NaN, 2100, 2102, EVENT);
    settle(4000);
    expect(counts).toEqual({ chatter: 3, delivered: 3 });
  });

  it('still notices a server that sets its own stamps', () => {
    const { ledger, subscribe, tell, arrive, learn } = openLedger({ sequenced: false });
    subscribe(0);
    arrive(NaN, 50, 51, shaped({ type: 'ping', ts: 50 }));
    tell(1, 100);
    arrive(NaN, 130, 131, EVENT);
    learn([], 2000);
    expect(ledger.takeReport().findings).toContain('lossUnknown');
  });
});

it("settles nothing with a heartbeat that has the head's sequence", () => {
  const { subscribe, tell, arrive, settle, counts } = openLedger();
  subscribe(0);
  tell(1, 100);
  arrive(1, NaN, 150, shaped({ type: 'heartbeat', seq: 1 }));
  settle(3000);
  expect(counts).toEqual({ chatter: 1, lost: 1 });
});

it.for([
  [[0, 1], false],
  [[0], true],
])('notes a viewer that got nothing from a server that sets its own stamps (%j got it)', ([viewers, isNoted]) => {
  const { ledger, subscribe, tell, arrive, learn, settle } = openLedger({ sequenced: false, viewers: 2 });
  for (const subscription of [0, 1]) subscribe(0, { subscription });
  tell(1, 100);
  for (const viewer of viewers) arrive(NaN, -5000, 131, { viewer });
  learn([], 2000);
  for (const subscription of [0, 1]) settle(3000, subscription);
  expect(ledger.takeReport().findings.includes('viewerStarved')).toBe(isNoted);
});

it("finds swapped rooms though the other room's stamp falls before the answer to this room's publish", () => {
  const { subscribe, learn, arrive, settle, counts } = openLedger();
  subscribe(0);
  learn([recordOf(1, 100, { acceptedAtMs: 250 }), recordOf(1, 200, { topic: 1 })], 250);
  arrive(1, 200, 251);
  learn([], 2000);
  settle(3000);
  expect(counts).toEqual({ misrouted: 1, lost: 1 });
});

it("takes another topic's stamp for the server's own where every millisecond has an event", () => {
  const { subscribe, learn, arrive, settle, counts } = openLedger();
  subscribe(0);
  learn(
    [0, 1, 2, 3].map((topic) => recordOf(1, 100 + topic, { topic })),
    110,
  );
  arrive(1, 101, 111);
  learn([], 2000);
  settle(3000);
  expect(counts).toEqual({ delivered: 1 });
});
