import { performance } from 'node:perf_hooks';
import { expect, onTestFinished, test, vi } from 'vitest';
import { RunClock } from '../../loadgen/run-clock.ts';
import { Tally } from '../../loadgen/tally/tally.ts';
import { WorkerClock } from '../../loadgen/worker/worker-clock.ts';

/** Three clocks that move a microsecond with each reading, and 30 ms more at one, as if the core were lost there. */
function loseCoreAt(reading: number): void {
  let readings = 0;
  let micros = 999_980;
  const read = (): number => (micros += readings++ === reading ? 30_000 : 1);
  vi.spyOn(performance, 'now').mockImplementation(() => read() / 1000);
  vi.spyOn(process.hrtime, 'bigint').mockImplementation(() => BigInt(read() + 5e9) * 1000n);
  vi.spyOn(Date, 'now').mockImplementation(() => 1.7e12 + Math.floor(read() / 1000));
}

test('the controller, a worker and the wall clock agree on the time, wherever the core is lost', () => {
  onTestFinished(() => void vi.restoreAllMocks());
  for (let reading = 0; reading < 70; reading++) {
    loseCoreAt(reading);
    const clock = new RunClock(new AbortController().signal);
    const workerClock = new WorkerClock(new Tally());
    workerClock.start(clock.startMachineMs, () => undefined, 1000);
    workerClock.stop();
    for (let spent = 0; spent < 70; spent++) performance.now();
    const apart = [clock.now() - workerClock.now(), Date.now() - clock.startEpochMs - Math.floor(clock.now())];
    vi.restoreAllMocks();
    expect(Math.max(...apart.map(Math.abs))).toBeLessThan(2);
  }
});
