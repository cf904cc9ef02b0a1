import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { UsageError } from '../contract/errors.ts';
import { resultSchema } from '../contract/result.ts';
import { parseResult } from './read-result.ts';
import { V1_TEXT } from './result.fixture.ts';

function edited(change) {
  const json = JSON.parse(V1_TEXT);
  change(json);
  return JSON.stringify(json);
}

test('a result saved in format 1 still opens', () => {
  expect(parseResult(V1_TEXT)).toMatchObject({ verdict: 'pass', viewers: { peak: 500 }, deliveryAge: { p99: 26.1 } });
});

test('a field from a later version of the same format is passed over', () => {
  expect(parseResult(edited((json) => Object.assign(json, { added: 1 })))).toEqual(parseResult(V1_TEXT));
});

test.each([
  ['an empty file', '', /not JSON/],
  ['a file cut short', V1_TEXT.slice(0, 5000), /cut short/],
  ['other JSON', 'null', /no formatVersion/],
  ['a newer format', '{"formatVersion":2}', /format 2.*newer Grandstand/],
  ['a missing figure', edited((json) => delete json.deliveries.lost), /damaged: deliveries\.lost/],
  ['a number as text', edited((json) => Object.assign(json.joinTime, { p99: '4' })), /joinTime\.p99/],
  ['a pass with a missed budget', edited((json) => Object.assign(json.budgets[0], { verdict: 'fail' })), /contradicts/],
  ['a pass that was interrupted', edited((json) => Object.assign(json.run, { interrupted: true })), /contradicts/],
  ['a broken rule', edited((json) => Object.assign(json.budgets[0], { rule: 'fast' })), /budget cannot be read/],
  ['a broken histogram', edited((json) => Object.assign(json.histograms.encoded, { joinTime: 'AAAA' })), /histograms/],
])('%s is refused with the reason', (_, text, reason) => {
  expect(() => parseResult(text)).toThrow(UsageError);
  expect(() => parseResult(text)).toThrow(reason);
});

test('the published JSON Schema is current (docs/architecture.md says how to write it again)', () => {
  const file = new URL('../docs/result.schema.json', import.meta.url);
  const schema = { title: 'Grandstand result', ...z.toJSONSchema(resultSchema, { io: 'input', reused: 'ref' }) };
  if (process.env.UPDATE_SCHEMA) writeFileSync(file, JSON.stringify(schema, null, 2));
  expect(JSON.parse(readFileSync(file, 'utf8'))).toEqual(schema);
});
