import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { resultWith } from '../../reports/result.fixture.ts';
import type { LiveRun } from '../../runner/live-run.ts';
import { readersOf } from '../../runner/resources/readers.ts';
import { ownKind } from '../../runner/targets/own-kind.ts';
import { ownScenarioSchema } from '../../runner/targets/own-scenario.ts';
import { useOf, withTargetOf } from '../search/usage.ts';
import { openMeter } from './meter.ts';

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

test('each endpoint is an instance of the target, which the run then watches', async () => {
  const text = () => 'process_cpu_seconds_total 1\nprocess_resident_memory_bytes 5e7\n';
  const prometheus = [await serve(text), await serve(text)];
  const meter = await openMeter({ scenario, kind: ownKind }, { prometheus });
  expect(meter).toMatchObject({ kind: 'prometheus', instances: 2 });
  const { processes } = await meter.watchers[0]!({} as LiveRun);
  const read = readersOf(processes!).get('target')!;
  expect((await read())?.memoryBytes).toBe(1e8);
});

test("a scenario's components are the meter, all of them unless some are chosen", async () => {
  const components = { a: { pid: 1 }, b: { run: ['b'] }, unread: { kill: ['x'], start: ['y'] } };
  const targeted = { scenario: { ...scenario, components }, kind: ownKind };
  expect(await openMeter(targeted, {})).toMatchObject({ kind: 'components', components: ['a', 'b'], instances: 0 });
  expect(await openMeter(targeted, { component: ['b'] })).toMatchObject({ components: ['b'], instances: 1 });
  await expect(openMeter(targeted, { component: ['unread'] })).rejects.toThrow('is named "unread"');
  await expect(openMeter(targeted, { pid: [1] })).rejects.toThrow('has components');
});

test('a step in which one of the components was not read has no cost', () => {
  const use = { cpu: 0.25, memoryBytes: 10 };
  const result = resultWith(({ timeline: { points } }) => {
    points[0]!.resources = { a: use, b: use, 'gateway-1': use };
    points[1]!.resources = { a: use };
  });
  const [whole, partial] = withTargetOf(['a', 'b'], result).timeline.points;
  expect([useOf(whole!, 'target'), useOf(partial!, 'target')]).toEqual([{ cores: 0.5, memoryBytes: 20 }, undefined]);
});

test('an endpoint without the figures is refused before the search', async () => {
  const prometheus = [await serve(() => 'up 1\n')];
  await expect(openMeter({ scenario, kind: ownKind }, { prometheus })).rejects.toThrow(
    'it has no process_cpu_seconds_total',
  );
});
