import { expect, test } from 'vitest';
import { RunClock } from '../../loadgen/run-clock.ts';
import { FaultRunner } from './fault-runner.ts';

function rig() {
  const stop = new AbortController();
  const clock = new RunClock(stop.signal);
  const steps: string[] = [];
  const fault = (name, atMs, forMs, { apply = () => {}, heal = () => {}, latestAtMs = 60_000 } = {}) => ({
    name,
    kind: 'kill',
    atMs,
    forMs,
    latestAtMs,
    async apply() {
      steps.push(`${name} began`);
      await apply();
    },
    async heal() {
      await heal();
      steps.push(`${name} healed`);
    },
  });
  async function run(...faults) {
    const runner = new FaultRunner(faults);
    await runner.run(clock, stop.signal, { begins() {}, healed() {} }).finally(() => stop.abort());
    return runner.records;
  }
  return { stop, clock, steps, fault, run };
}

test('a fault waits for one that should have been over, and still lasts its whole length', async () => {
  const { clock, steps, fault, run } = rig();
  const [second] = await run(fault('b', 20, 50), fault('a', 0, 10, { heal: () => clock.until(200) }));
  expect(steps).toEqual(['a began', 'a healed', 'b began', 'b healed']);
  expect(second.beganAt).toBeGreaterThanOrEqual(200);
  expect(second.endedAt - second.beganAt).toBeGreaterThan(49);
});

test.each([
  ['was planned to overlap', 5, 60_000],
  ['would otherwise not fit in the run', 20, 30],
])('a fault does not wait if it %s', async (_, atMs, latestAtMs) => {
  const { steps, fault, run } = rig();
  let apply = () => {};
  const secondBegan = new Promise((resolve) => (apply = resolve));
  await run(fault('a', 0, 10, { heal: () => secondBegan }), fault('b', atMs, 10, { apply, latestAtMs }));
  expect(steps.indexOf('b began')).toBeLessThan(steps.indexOf('a healed'));
});

test('an interrupt heals what has begun, and begins nothing more', async () => {
  const { stop, steps, fault, run } = rig();
  const records = await run(fault('a', 0, 600_000, { apply: () => stop.abort() }), fault('b', 700_000, 10));
  expect(steps).toEqual(['a began', 'a healed']);
  expect(records[1].beganAt).toBeNull();
});

test('a failure to apply does not hide a failure to undo', async () => {
  const { fault, run } = rig();
  const failing = (why) => () => Promise.reject(new Error(why));
  const [{ error }] = await run(fault('a', 0, 10, { apply: failing('no docker'), heal: failing('HTTP 500') }));
  expect(error).toBe('could not be applied: no docker. It also did not end as planned: HTTP 500');
});

test.each([
  ['counts as recovery', 60_000, true],
  ['that outlasts the run is no recovery', 0, false],
])('a rebuild after the healing %s', async (_, giveUpAtMs, recovered) => {
  const { stop, clock, fault } = rig();
  let asked = 0;
  const runner = new FaultRunner([{ ...fault('a', 0, 10), rebuild: { isDone: async () => ++asked > 3, giveUpAtMs } }]);
  await runner.run(clock, stop.signal, {
    begins() {},
    healed: (index, _began, atMs) =>
      runner.recovered(0, { fault: index, touched: 0, resumed: true, atMs, failoverMs: 0 }, [0], atMs),
  });
  expect(runner.records[0].recovered).toBe(recovered);
  // It was asked again three times, 50 ms apart.
  if (recovered) expect(runner.records[0].recoveryTime).toBeGreaterThan(149);
});
