import { expect, test } from 'vitest';
import { seededRandom } from '../../contract/random.ts';
import { type Candidate, SHORTEST_FAULT_MS, search } from './search.ts';

const schedule = (faults: number, viewers = 200, forMs = 2000): Candidate => ({
  faults: Array.from({ length: faults }, (_, number) => ({ number, forMs })),
  viewers,
});

/** Fails with all of these faults, if they are long enough and have enough viewers. */
const needing =
  (numbers: number[], leastMs = 0, leastViewers = 0) =>
  ({ faults, viewers }: Candidate) =>
    viewers >= leastViewers &&
    numbers.every((n) => faults.some(({ number, forMs }) => number === n && forMs >= leastMs));

function searched(
  start: Candidate,
  fails: (candidate: Candidate, isRepeat: boolean) => boolean,
  tries = 20,
  leastViewers = 1,
) {
  const steps = search(start, { tries, leastViewers });
  const made = [];
  let step = steps.next();
  while (!step.done) {
    made.push({ ...step.value, hasFailed: fails(step.value.candidate, step.value.isRepeat) });
    step = steps.next(made.at(-1).hasFailed);
  }
  return { ...step.value, made, numbers: step.value.best.faults.map(({ number }) => number) };
}

test.each([[[0]], [[1]], [[2]], [[3]], [[4]], [[5]], [[0, 5]], [[2, 3]], [[]]])(
  'finds the faults %j among six',
  (numbers) => {
    const found = searched(schedule(6), needing(numbers));
    expect(found).toMatchObject({ isComplete: true, repeats: 3, failedRepeats: 3 });
    expect(found.best).toEqual({ viewers: 1, faults: numbers.map((number) => ({ number, forMs: 100 })) });
    expect(found.tries).toBeLessThanOrEqual(numbers.length > 1 ? 17 : 12);
  },
);

test('leaves a fault with no length as it is, and a viewer in each group', () => {
  expect(searched(schedule(1, 50, 0), needing([0]), 20, 3).best).toEqual(schedule(1, 3, 0));
});

test('says that it ran out of tries, and still repeats what it found', () => {
  expect(searched(schedule(40), needing([7, 30]), 9)).toMatchObject({ isComplete: false, tries: 9, failedRepeats: 3 });
});

test('goes back from a scenario that failed only once', () => {
  const found = searched(schedule(1, 1), (candidate, isRepeat) => needing([0], isRepeat ? 2000 : 0)(candidate));
  expect(found).toMatchObject({ best: schedule(1, 1), repeats: 3, failedRepeats: 3, isComplete: false });
});

test('gives the original, and says so, if nothing fails again', () => {
  const start = schedule(3);
  expect(searched(start, () => false, 100)).toMatchObject({ best: start, repeats: 3, failedRepeats: 0 });
});

test('with enough tries finds just the faults that are needed, and amounts within a factor of two', () => {
  for (let seed = 0; seed < 300; seed++) {
    const random = seededRandom(seed, 'causes');
    const upTo = (most: number) => 1 + Math.floor(random() * most);
    const start = schedule(upTo(20), upTo(100_000), 100 + upTo(60_000));
    const numbers = start.faults.flatMap(({ number }) => (random() < 0.2 ? number : []));
    const [leastMs, leastViewers] = [upTo(start.faults[0].forMs), upTo(start.viewers)];
    const found = searched(start, needing(numbers, leastMs, leastViewers), 1000);
    expect([found.numbers, found.isComplete, found.failedRepeats]).toEqual([numbers, true, 3]);
    expect(found.best.viewers).toBeLessThanOrEqual(2 * leastViewers);
    for (const { forMs } of found.best.faults)
      expect(forMs).toBeLessThanOrEqual(Math.max(2 * leastMs, SHORTEST_FAULT_MS));
  }
});

test('whatever the outcomes, keeps to its tries, repeats only on purpose, and holds only what has failed', () => {
  for (let seed = 0; seed < 300; seed++) {
    const random = seededRandom(seed, 'outcomes');
    const start = schedule(1 + (seed % 9), 2 + seed);
    const [tries, share] = [1 + (seed % 30), random()];
    const found = searched(start, () => random() < share, tries, 2);
    expect(found.made.length).toBe(found.tries);
    expect(found.tries).toBeLessThanOrEqual(tries);
    const fresh = found.made.filter(({ isRepeat }) => !isRepeat).map(({ candidate }) => JSON.stringify(candidate));
    expect(new Set(fresh).size).toBe(fresh.length);
    const failed = [start];
    for (const { candidate, soFar, hasFailed } of found.made) {
      expect(failed).toContain(soFar.best);
      expect(candidate.viewers).toBeGreaterThanOrEqual(2);
      if (hasFailed) failed.push(candidate);
    }
    const repeats = found.made.filter(({ isRepeat, candidate }) => isRepeat && candidate === found.best);
    expect([found.repeats, found.failedRepeats]).toEqual([
      repeats.length,
      repeats.filter((one) => one.hasFailed).length,
    ]);
  }
});
