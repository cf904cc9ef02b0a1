import { expect, test, vi } from 'vitest';
import { load, OWN, STACK } from '../runner/scenario-file/scenario-file.fixture.ts';

const imported = vi.hoisted(() => ({ workloads: false }));
vi.mock('../stack/workloads.ts', (importOriginal) => {
  imported.workloads = true;
  return importOriginal();
});

test("a scenario for one's own server loads no workload", async () => {
  await load(OWN, { viewers: '10' });
  expect(imported.workloads).toBe(false);
  await load(STACK);
  expect(imported.workloads).toBe(true);
});
