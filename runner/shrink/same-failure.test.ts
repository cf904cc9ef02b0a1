import { expect, test } from 'vitest';
import { failsTheSameWay } from './same-failure.ts';

/** `faults` has each fault's name under its number in the original. */
const run = (faults: Record<number, string>, missed: string[], unsure: string[] = []) => ({
  verdict: missed.length > 0 ? 'fail' : 'inconclusive',
  budgets: [
    ...missed.map((rule) => ({ rule, verdict: 'fail' })),
    ...unsure.map((rule) => ({ rule, verdict: 'inconclusive' })),
  ],
  faults: Object.values(faults).map((name) => ({ name })),
  scenario: { faults: Object.keys(faults).map((number) => ({ originalNumber: Number(number) })) },
});

const LOST = 'deliveries.lost == 0';
const BOTH = { 0: 'pause gateway-1', 1: 'kill gateway-2' };
const KILL = { 1: 'kill gateway-2' };

test.each([
  ['the same budget', [LOST], run(KILL, [LOST], ['joinTime.p99 < 1s']), true],
  ['nothing for sure', [LOST], run(KILL, [], [LOST]), false],
  ['one budget more', [LOST], run(KILL, [LOST, 'viewers.peak >= 100']), false],
  ['one budget less', [LOST, 'wrongState == 0'], run(KILL, [LOST]), false],
  ['the same budget with the fault on another target', [LOST], run({ 1: 'kill gateway-1' }, [LOST]), false],
  ["a fault's budget under its new number", ['faults.1.lost == 0'], run(KILL, ['faults.0.lost == 0']), true],
  ["another fault's budget", ['faults.0.lost == 0'], run(KILL, ['faults.0.lost == 0']), false],
  [
    'with no faults what was missed around them',
    [`windows.before.${LOST}`, `windows.after.${LOST}`],
    run({}, [LOST]),
    true,
  ],
])('a try that misses %s', (_, missed, tried, isSame) => {
  expect(failsTheSameWay(run(BOTH, missed), tried)).toBe(isSame);
});

test('a crash of another component is another failure', () => {
  const crashOf = (component: string) => ({ ...run(KILL, ['system.crashes == 0']), crashes: [{ component }] });
  expect(failsTheSameWay(crashOf('edge'), crashOf('edge'))).toBe(true);
  expect(failsTheSameWay(crashOf('edge'), crashOf('cache'))).toBe(false);
});
