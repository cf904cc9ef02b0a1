import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { shippedScenarios } from '../../runner/scenario-file/load.ts';
import { isServed } from '../../stack-api/workload.ts';
import { loadWorkload, SCRIPTED_VIEWERS, WORKLOAD_NAMES } from '../workloads.ts';

const sources = ['contract', 'stack-api', 'engine', 'gateways', 'loadgen', 'reports', 'faults'].flatMap((folder) =>
  readdirSync(new URL(`../../${folder}`, import.meta.url), { recursive: true, encoding: 'utf8' })
    .filter((file) => /(?<!\.test|\.fixture)\.ts$/.test(file))
    .map((file) => [`${folder}/${file}`, readFileSync(new URL(`../../${folder}/${file}`, import.meta.url), 'utf8')]),
);

test.each(WORKLOAD_NAMES)('no shared code names %s, or a key, service, check or flaw of it', async (name) => {
  const workload = await loadWorkload(name);
  const served = isServed(workload) ? workload : undefined;
  const { engine: _, ...services } = served?.services ?? {};
  const words = [name, ...Object.keys({ ...services, ...served?.checks, ...workload.flaws })];
  const keys = Object.entries(workload.keys ?? {}).flatMap(([part, shape]) =>
    Object.keys(shape).map((key) => `${part}.${key}`),
  );
  const telltales = [...words.map((word) => `'${word}'`), ...keys];
  expect(
    sources.flatMap(([file, text]) =>
      telltales.filter((each) => text!.includes(each)).map((each) => `${file}: ${each}`),
    ),
  ).toEqual([]);
});

test.each(WORKLOAD_NAMES)('%s has what its name is used to look up', async (name) => {
  if (isServed(await loadWorkload(name)))
    expect(await shippedScenarios()).toContainEqual(expect.objectContaining({ name }));
  // Without it, no viewer's state would be checked.
  else expect(SCRIPTED_VIEWERS).toHaveProperty(name);
});
