import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { Timeline } from '../../loadgen/tally/timeline.ts';
import type { LiveRun } from '../../runner/live-run.ts';
import { ownKind } from '../../runner/targets/own-kind.ts';
import { ownScenarioSchema } from '../../runner/targets/own-scenario.ts';
import { type Meter, openMeter, readMetric } from './meter.ts';

const scenario = ownScenarioSchema.parse({
  name: 'metered',
  duration: '1s',
  target: { protocol: 'websocket', url: 'ws://127.0.0.1/' },
  viewers: [{ name: 'all', count: 1 }],
});

async function serve(text: () => string) {
  const server = createServer((_, response) => response.end(text()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/metrics`;
}

async function firstReading({ watchers: [watch] }: Meter) {
  const timeline = new Timeline(1000);
  const part = await watch!({ run: { nowMs: 1000, totals: { timeline } } } as LiveRun);
  const read = () => timeline.toResult().points[0]?.resources.target;
  await expect.poll(read, { timeout: 60_000 }).toBeDefined();
  await part.close!(undefined);
  return read()!;
}

test('a metric is the sum of its own series, and of no other', () => {
  const text = '# TYPE cpu counter\ncpu{a="x y"} 1.5 1700000000\r\ncpu{a="}"} 2e0\ncpu_more 9\nother_cpu 9\n';
  expect(readMetric(text, 'cpu')).toBe(3.5);
});

test('the instances behind several endpoints are added up on the timeline', async () => {
  let scrapes = 0;
  const text = () => `process_cpu_seconds_total ${scrapes++}\nprocess_resident_memory_bytes 5e7\n`;
  const meter = await openMeter({ scenario, kind: ownKind }, { prometheus: [await serve(text), await serve(text)] });
  expect(meter).toMatchObject({ kind: 'prometheus', instances: 2 });
  expect(await firstReading(meter)).toEqual({ cpu: expect.toSatisfy((cores: number) => cores > 0), memoryBytes: 1e8 });
});

test('a process is read by its id', async () => {
  const meter = await openMeter({ scenario, kind: ownKind }, { pid: [process.pid] });
  expect((await firstReading(meter)).memoryBytes).toBeGreaterThan(1e7);
});

test('an endpoint without the figures is refused before the search', async () => {
  const prometheus = [await serve(() => 'up 1\n')];
  await expect(openMeter({ scenario, kind: ownKind }, { prometheus })).rejects.toThrow(
    'it has no process_cpu_seconds_total',
  );
});
