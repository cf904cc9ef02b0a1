import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Rejection } from '../../stack-api/workload.ts';
import { ball, correction, eventsOf, score } from './balls.fixture.ts';
import type { Ball, MatchEvent } from './events.ts';
import { viewer } from './viewer.ts';
import { match } from './workload.ts';

const { admit, advance, fold, needsHistory } = match.rules;
const bowled = [{ player: 'Ann', kind: 'bowled' }] satisfies Ball['wickets'];
const wire = (data: MatchEvent) => ({ type: 'event' as const, topic: 't', sequence: 0, sentAt: 0, data });

test('gives each kind of run to the right batter, bowler and column', () => {
  const { innings } = score([
    ball(1, { runs: 4, target: { runs: 50, balls: 12 } }),
    ball(2, { extras: { wides: 2 } }),
    ball(2, { runs: 6, extras: { noBalls: 1 } }),
    ball(2, { extras: { byes: 4 } }),
    ball(3, { runs: 4, nonBoundary: true, extras: { penalty: 5 } }),
    ball(4, { wickets: bowled }),
    ball(5, { batter: 'Cat', extras: { legByes: 1 }, wickets: [{ player: 'Bea', kind: 'run out' }] }),
    ball(6, { batter: 'Cat', nonStriker: 'Dee', runs: 2 }),
  ]);
  expect(innings[0]).toMatchObject({
    runs: 29,
    wickets: 2,
    balls: 6,
    runRate: 29,
    requiredRate: 21,
    extras: { wides: 2, noBalls: 1, byes: 4, legByes: 1, penalty: 5 },
    partnership: { runs: 2, balls: 1 },
    batting: [
      { name: 'Ann', runs: 14, balls: 5, fours: 1, sixes: 1, left: 'bowled' },
      { name: 'Bea', runs: 0, balls: 0, left: 'run out' },
      { name: 'Cat', runs: 2, balls: 2, left: null },
      { name: 'Dee', runs: 0, balls: 0, left: null },
    ],
    bowling: [{ name: 'Zoe', balls: 6, runs: 19, wickets: 1 }],
    fallOfWickets: [
      { player: 'Ann', runs: 26, over: 0, ball: 4 },
      { player: 'Bea', runs: 27, over: 0, ball: 5 },
    ],
  });
});

test('a free hit follows a no-ball, outlasts a wide and ends with a legal ball', () => {
  const balls = [ball(1, { extras: { noBalls: 1 } }), ball(1, { extras: { wides: 1 } }), ball(1)];
  expect([1, 2, 3].map((count) => score(balls.slice(0, count)).innings[0]!.freeHit)).toEqual([true, true, false]);
});

test('a reversed wicket shows as a reversal until a later correction puts it back', () => {
  const reversed = [ball(1, { wickets: bowled }), correction(1, ball(1))];
  expect(score(reversed)).toMatchObject({
    innings: [{ wickets: 0, fallOfWickets: [], bowling: [{ wickets: 0 }] }],
    reversals: [{ target: 1, innings: 1, player: 'Ann', kind: 'bowled', reason: 'Replay', scorer: 'Sam' }],
  });
  const restored = score([...reversed, correction(1, ball(1, { wickets: bowled }))]);
  expect(restored).toMatchObject({ innings: [{ wickets: 1 }], corrections: 2, reversals: [] });
});

const rewrite = fc.record({
  after: fc.nat(399),
  back: fc.nat(40),
  runs: fc.nat(6),
  extras: fc.constantFrom<Ball['extras']>(undefined, { byes: 2 }, { penalty: 5 }, { noBalls: 1 }),
});

/** A generated match with corrections of all sorts among its balls, and the incremental state after each event. */
const matches = fc.tuple(fc.nat(), fc.integer({ min: 1, max: 400 }), fc.array(rewrite)).map(async (drawn) => {
  const [seed, count, rewrites] = drawn;
  const history: MatchEvent[] = [];
  const states = [fold([])];
  const submit = (input: unknown) => {
    history.push(admit(input, states.at(-1)!, history));
    states.push(advance(states.at(-1)!, history.at(-1)!, history));
  };
  for (const [index, event] of (await eventsOf({ seed, count })).entries()) {
    try {
      submit(event);
      for (const { back, runs, extras } of rewrites.filter(({ after }) => after % count === index)) {
        const target = Math.max(1, history.length - back);
        submit(correction(target, { ...(history[target - 1] as Ball), runs, extras, wickets: [] }));
      }
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
    }
  }
  return { history, states };
});

test('the incremental fold, and a viewer that starts from any snapshot, match the full fold to the byte', async () => {
  const property = fc.asyncProperty(matches, fc.nat(), async (played, draw) => {
    const { history, states } = await played;
    const snapshotAt = (through: number) =>
      viewer.fromSnapshot!(JSON.parse(JSON.stringify({ state: fold(history.slice(0, through)) })));
    const joinedAt = draw % states.length;
    let picture = snapshotAt(joinedAt);
    expect(JSON.stringify(picture)).toBe(JSON.stringify(states[joinedAt]));
    for (let at = joinedAt; at < history.length; at++) {
      const event = wire(history[at]!);
      picture = viewer.isCorrection!(event) ? snapshotAt(at + 1) : viewer.apply(picture, event);
    }
    expect(JSON.stringify(picture)).toBe(JSON.stringify(fold(history)));
    expect(JSON.stringify(states.at(-1))).toBe(JSON.stringify(fold(history)));
  });
  await fc.assert(property, { seed: 11, numRuns: 60 });
});

test('the full fold can go on from any point after the last correction', async () => {
  const property = fc.asyncProperty(matches, fc.nat(), async (played, draw) => {
    const { history } = await played;
    const first = history.findLastIndex(needsHistory) + 1;
    const at = first + (draw % (history.length - first + 1));
    expect(JSON.stringify(fold(history.slice(at), fold(history.slice(0, at))))).toBe(JSON.stringify(fold(history)));
  });
  await fc.assert(property, { seed: 13, numRuns: 20 });
});

test('totals equal a plain sum of the latest version of each ball, and the cards add up to them', async () => {
  const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);
  const property = fc.asyncProperty(matches, async (played) => {
    const { history } = await played;
    const latest = new Map<number, Ball>();
    for (const [at, event] of history.entries()) {
      if (event.type === 'ball') latest.set(at + 1, event);
      if (event.type === 'correction') latest.set(event.target, event.ball);
    }
    for (const { number, runs, wickets, extras, batting, bowling } of fold(history).innings) {
      const balls = [...latest.values()].filter((each) => each.innings === number);
      expect(runs).toBe(sum(balls.flatMap((each) => [each.runs, ...Object.values(each.extras ?? {})])));
      expect(wickets).toBe(balls.flatMap((each) => each.wickets ?? []).length);
      expect(runs).toBe(sum([...batting.map((line) => line.runs), ...Object.values(extras)]));
      expect(runs).toBe(sum([...bowling.map((line) => line.runs), extras.byes, extras.legByes, extras.penalty]));
    }
  });
  await fc.assert(property, { seed: 12, numRuns: 60 });
});

test('a viewer that skips or repeats any one event ends in a different state', async () => {
  const events = await eventsOf({ count: 330, cues: new Map([[5, 'wicket'] as const, [6, 'reversal'] as const]) });
  const plays = events.filter((event) => event.type !== 'correction');
  const seen = (list: MatchEvent[]) => JSON.stringify(list.map(wire).reduce(viewer.apply, viewer.initial!));
  const right = seen(plays);
  for (let at = 0; at < plays.length; at += 3) {
    expect(seen(plays.toSpliced(at, 1))).not.toBe(right);
    expect(seen(plays.toSpliced(at, 0, plays[at]!))).not.toBe(right);
  }
  expect(seen(plays.toReversed())).not.toBe(right);
  expect(seen(events)).not.toBe(JSON.stringify(fold(events)));
});
