import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { WORKLOAD_KEYS } from '../../stack/scenario/stack-schemas.ts';
import { scenarioJsonSchema } from './json-schema.ts';
import { KEY_DESCRIPTIONS } from './key-descriptions.ts';

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');

/** A workload describes its own keys, in their schemas and on its own page. */
const isShared = (parent: string, key: string) => !WORKLOAD_KEYS.some(({ path }) => path.join() === `${parent},${key}`);

function keysIn(schema: unknown, parent = ''): [parent: string, key: string][] {
  if (typeof schema !== 'object' || schema === null) return [];
  return Object.entries(schema).flatMap(([keyword, child]) =>
    keyword === 'properties'
      ? Object.entries(child)
          .filter(([key]) => isShared(parent, key))
          .flatMap(([key, inner]) => [[parent, key] as [string, string], ...keysIn(inner, key)])
      : keysIn(child, parent),
  );
}

test('the shipped JSON Schema is current (docs/scenarios.md says how to write it again)', () => {
  expect(JSON.parse(read('scenarios/scenario.schema.json'))).toEqual(scenarioJsonSchema());
});

test('every key has a description for editors, and no description is left over', () => {
  const keys = keysIn(scenarioJsonSchema());
  const used = keys.map(([parent, key]) => (`${parent}.${key}` in KEY_DESCRIPTIONS ? `${parent}.${key}` : key));
  expect(new Set(used)).toEqual(new Set(Object.keys(KEY_DESCRIPTIONS)));
});

test('the reference names every key', () => {
  const inCode = new Set(
    read('docs/scenarios.md')
      .match(/`[^`\n]+`/g)!
      .flatMap((code) => code.split(/[^\w$]+/)),
  );
  expect(keysIn(scenarioJsonSchema()).filter(([, key]) => !inCode.has(key))).toEqual([]);
});
