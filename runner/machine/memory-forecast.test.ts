import { expect, test } from 'vitest';
import { loadScenario } from '../../cli/scenarios.ts';
import { forecastMemory, PROCESS_BYTES } from './memory-forecast.ts';

const { scenario, kind } = await loadScenario('scenarios/examples/socket-io-cluster-loss.yaml');
const forecast = (changed, isAgent = false) =>
  forecastMemory(changed, kind.outline(changed), { workers: 1, share: 1, gateways: 1, isAgent });

test("the controller's machine has a process for each proxy, and two ends for each viewer that goes through one", () => {
  const bare = { ...scenario, proxies: undefined };
  const bypassed = { ...scenario, target: { ...scenario.target, url: ['http://127.0.0.1:8410'] } };
  expect(forecast(bypassed) - forecast(bare)).toBeCloseTo(3 * PROCESS_BYTES);
  expect(forecast(scenario) - forecast(bypassed)).toBeCloseTo(500 * 2 * 5000);
  expect(forecast(scenario, true)).toBe(forecast(bare, true));
});
