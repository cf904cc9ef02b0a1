import { expect, test } from 'vitest';
import { playCountsHold, wasAskedFor, wasOwner, wasRightlyAnswered } from './history.ts';

const sent = (kind, sequence, device = 0, played = []) => ({ kind, sequence, device, played });

test('a resume is asked for only by a play between the two states, or by one that got no answer', () => {
  const verdicts = [3, 4, 5, 6, null].map((sequence) => wasAskedFor({ after: 3, by: 5 }, [sent('play', sequence)]));
  expect(verdicts).toEqual([false, true, true, false, true]);
  expect(wasAskedFor({ after: 3, by: 5 }, [sent('take-over', 4), sent('heartbeat', 5)])).toBe(false);
});

test('the owner is the last device to claim playback, or any whose claim got no answer', () => {
  const history = [sent('take-over', 4, 1), sent('play', 2, 0), sent('pause', 5, 2)];
  const owners = (at, more = []) => [0, 1, 2].filter((device) => wasOwner(device, at, [...history, ...more]));
  expect([owners(1), owners(3), owners(6)]).toEqual([[], [0], [1]]);
  expect(owners(6, [sent('play', null, 2)])).toEqual([1, 2]);
});

test('a heartbeat must be refused if a command overtook it, even one that left its device the owner, and only then', () => {
  const answers = (history) => [5, null].map((sequence) => wasRightlyAnswered({ seen: 3, sequence }, history));
  expect(answers([sent('play', 3), sent('pause', 4, 1)])).toEqual([false, true]);
  expect(answers([sent('play', 3), sent('heartbeat', 4)])).toEqual([true, false]);
  expect(answers([sent('play', 3), sent('pause', null, 1)])).toEqual([true, true]);
});

test('a lost, doubled or invented play is a breach, and one that got no answer may go either way', () => {
  const history = [sent('return', 1, 0, [7, 7]), sent('finish', null, 1, [7])];
  expect([0, 1, 2, 3, 4].flatMap((count) => playCountsHold({ 7: count }, history))).toEqual([
    false,
    false,
    true,
    true,
    false,
  ]);
  expect(playCountsHold({}, history)).toEqual([false]);
  expect(playCountsHold({ 8: 1 }, [])).toEqual([false]);
});
