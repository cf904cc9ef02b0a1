import { expect, it } from 'vitest';
import { stackScenarioSchema } from '../../stack/scenario/stack-scenario.ts';
import { stackKind } from '../../stack/stack-kind.ts';
import { ownKind } from '../targets/own-kind.ts';
import { ownScenarioSchema } from '../targets/own-scenario.ts';
import { gatewaysFor, viewersPerProcess, workersFor } from './sizing.ts';
import { sourceAddressesFor } from './source-addresses.ts';

const base = (count: number) => ({ name: 'x', duration: '1s', viewers: [{ name: 'all', count }] });
const bundled = (count: number, more = {}) => ({
  kind: stackKind,
  scenario: stackScenarioSchema.parse({ ...base(count), target: { stack: 'match' }, ...more }),
});
const own = (count: number, url: string) => ({
  kind: ownKind,
  scenario: ownScenarioSchema.parse({ ...base(count), target: { protocol: 'websocket', url } }),
});

it.each([
  [500, 20_000, 1, 1],
  [30_000, 20_000, 2, 3],
  [30_000, 1024, 45, 45],
  [1_000_000, 20_000, 53, 53],
])('gives %i viewers with %i files %i workers and %i gateways', (viewers, openFiles, workers, gateways) => {
  const limits = { cores: 2, openFiles };
  expect([workersFor(bundled(viewers), limits), gatewaysFor(bundled(viewers), limits)]).toEqual([workers, gateways]);
});

it('leaves the other gateways room for the viewers of one that is killed', () => {
  const limits = { cores: 2, openFiles: 20_000 };
  const scenario = bundled(30_000, { faults: [{ at: 0, kill: 'gateway', for: '1s' }] });
  expect((gatewaysFor(scenario, limits) - 1) * viewersPerProcess(scenario, limits)).toBeGreaterThan(30_000);
});

it('adds source addresses only for a large crowd on a loopback target on Linux', () => {
  const sources = sourceAddressesFor(own(2_000_000, 'ws://127.0.0.1:80/'), 1, 'linux', 'run');
  expect(new Set(sources).size).toBe(400);
  for (const source of sources) expect(source).toMatch(/^127(\.(\d\d?|1\d\d|2[0-4]\d|250)){3}$/);
  expect(sourceAddressesFor(own(5000, 'ws://127.0.0.1:80/'), 1, 'linux', 'run')).toEqual([]);
  expect(sourceAddressesFor(own(50_000, 'ws://127.0.0.1:80/'), 1, 'darwin', 'run')).toEqual([]);
  expect(sourceAddressesFor(own(50_000, 'ws://127.0.0.1.example/'), 1, 'linux', 'run')).toEqual([]);
});
