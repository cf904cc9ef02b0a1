import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { WORKLOAD_KEYS } from '../stack/scenario/stack-schema.ts';
import { scenarioJsonSchema } from './scenario-json-schema.ts';

const read = (path: string) => readFileSync(new URL(`../${path}`, import.meta.url), 'utf8');

/** A workload describes its own keys, in their schemas and on its own page. */
const isShared = (parent: string, key: string) => !WORKLOAD_KEYS.some(({ path }) => path.join() === `${parent},${key}`);

function keysIn(schema: unknown, parent = ''): { key: string; description?: string }[] {
  if (typeof schema !== 'object' || schema === null) return [];
  return Object.entries(schema).flatMap(([keyword, child]) =>
    keyword === 'properties'
      ? Object.entries(child)
          .filter(([key]) => isShared(parent, key))
          .flatMap(([key, inner]) => [{ ...(inner as object), key }, ...keysIn(inner, key)])
      : keysIn(child, parent),
  );
}

test('the shipped JSON Schema is current (docs/architecture.md says how to write it again)', () => {
  expect(JSON.parse(read('scenarios/scenario.schema.json'))).toEqual(scenarioJsonSchema());
});

test('every key has a description for editors', () => {
  const keys = keysIn(scenarioJsonSchema());
  // The top level's `if` names `target` only to tell the two kinds of scenario apart.
  expect(keys.filter(({ description }) => !description).map(({ key }) => key)).toEqual(['target']);
});

test('the reference names every key', () => {
  const inCode = new Set(
    read('docs/reference/scenarios.md')
      .match(/`[^`\n]+`/g)!
      .flatMap((code) => code.split(/[^\w$]+/)),
  );
  expect(keysIn(scenarioJsonSchema()).filter(({ key }) => !inCode.has(key))).toEqual([]);
});
