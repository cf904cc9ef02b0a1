import fc from 'fast-check';
import { expect, it } from 'vitest';
import { SocketHost } from '../protocols/host.fixture.ts';
import { loadProtocol } from '../protocols/table.ts';
import { DecodeCache } from './decode-cache.ts';
import { parseJson } from './fields.ts';
import { MessagePattern } from './message-pattern.ts';
import { MessageReader } from './message-reader.ts';
import { Pictures } from './pictures.ts';

const NOW = 1_800_000_000_000;
const FIELDS = { sequence: 'data.seq', sentAt: 'ts', where: { type: 'score' } };

function reading({ fields = FIELDS, code = {}, check = undefined } = {}) {
  const plan = {
    target: { fields },
    sequenced: true,
    origin: 'sightings',
    bodies: [],
    groups: [],
    topics: { name: 'a' },
  };
  const reader = new MessageReader(plan, code, new Pictures(check, 1));
  const counts = { decodes: 0, patterns: 0 };
  const decode = (...message) => {
    counts.decodes++;
    return reader.message(...message);
  };
  const patternOf = (...message) => {
    counts.patterns++;
    return reader.patternOf(...message);
  };
  const cache = new DecodeCache({ decode, patternOf }, 1000);
  const meaning = ({ events, passedOver }) => [events.map(({ sequence, sentAt }) => [sequence, sentAt]), passedOver];
  // What follows a message in the shared buffer must not be taken for part of it.
  const from = (source) => (text) => meaning(source(Buffer.from(`x${text}1"}}`), 1, 1 + Buffer.byteLength(text)));
  return { counts, cached: from(cache.get.bind(cache)), parsed: from(reader.message.bind(reader)) };
}

const personal = (seq, viewer) =>
  JSON.stringify({
    type: 'score',
    to: `viewer "${viewer}"`,
    data: { coins: viewer / 8, seq },
    vip: viewer % 2 > 0,
    friends: Array(viewer % 3).fill({ seq: viewer }),
    ts: NOW,
  });

it('parses an event once, though its payload names each viewer', () => {
  const { counts, cached } = reading();
  for (let seq = 1; seq <= 3; seq++)
    for (let viewer = 0; viewer < 1000; viewer++) expect(cached(personal(seq, viewer))[0]).toEqual([[seq, NOW]]);
  expect(counts.decodes).toBeLessThanOrEqual(6);
});

it('seldom makes a pattern where none fits, and shares again once they do', () => {
  const { counts, cached } = reading();
  for (let seq = 1; seq <= 2000; seq++) cached(personal(seq % 8 === 0 ? seq - 1 : seq, 0));
  expect(counts.patterns).toBeLessThan(40);
  counts.decodes = 0;
  for (let viewer = 0; viewer < 1000; viewer++) cached(personal(3000, viewer));
  expect(counts.decodes).toBeLessThan(70);
});

it('passes over a long value that is the same for all, and leaves one that differs to the parser', () => {
  const message = (text) => Buffer.from(JSON.stringify({ to: text.length, text }));
  const pattern = new MessagePattern(message('é\n'.repeat(4000)), new Set());
  const fits = (bytes) => pattern.fits(bytes, 0, bytes.length);
  expect(['é\n'.repeat(4000), 'short', 'é\n'.repeat(4001)].map(message).map(fits)).toEqual([true, true, false]);
});

it.each([
  ['a state reducer', { check: { initial: 0, apply: (state) => state } }],
  ['a decoder', { code: { decode: () => [{ sequence: 1, sentAt: NOW }] } }],
  ["a protocol's envelope", { code: { unwrap: (parsed) => parsed } }],
])('parses each payload where %s may read any part of it', (_, settings) => {
  const { counts, cached } = reading(settings);
  for (let viewer = 0; viewer < 100; viewer++) cached(personal(1, viewer));
  expect(counts.decodes).toBe(100);
});

it.each([
  [
    'graphql-ws',
    'score',
    (json, name) => `{"id":"0-a","type":"next","payload":{"data":{"${name}":${json}}}}`,
    'data.score.',
  ],
  ['signalr', 'score', (json, name) => `{"type":1,"target":"${name}","arguments":[${json}]}`, ''],
  ['phoenix', 'score', (json, name) => `[null,null,"a","${name}",${json}]`, ''],
  ['actioncable', 'score', (json, name) => `{"identifier":"{\\"channel\\":\\"${name}\\"}","message":${json}}`, ''],
  ['actioncable', undefined, (json, _, viewer) => `{"identifier":"${viewer}","message":${json}}`, ''],
])('%s (event %s) parses once what names each viewer, and reads it the same', async (name, event, wrap, at) => {
  const { protocol } = new SocketHost((await loadProtocol(name)).create, { url: 'ws://127.0.0.1:1', event });
  const { counts, cached, parsed } = reading({
    fields: { sequence: `${at}data.seq`, sentAt: `${at}ts` },
    code: { unwrap: protocol.unwrap, unwrapKeys: protocol.unwrapKeys },
  });
  for (let viewer = 0; viewer < 100; viewer++)
    expect(cached(wrap(personal(1, viewer), 'score', viewer))).toEqual([[[1, NOW]], undefined]);
  expect(counts.decodes).toBeLessThan(5);
  for (const text of [wrap(personal(1, 0), 'other', 0), wrap(personal(2, 0), 'score', 0)])
    expect(cached(text)).toEqual(parsed(text));
});

it('takes in a hole just what JSON takes as a value', () => {
  const pattern = new MessagePattern(Buffer.from('{"a":0}'), new Set());
  const piece = fc.constantFrom(
    ...'"\\-+.eE019unt/\n\t\fé[]{},: '.split(''),
    'true',
    'null',
    'fals',
    '00e9',
    '\\u',
    '"x"',
  );
  const valid = fc
    .tuple(fc.jsonValue({ maxDepth: 3 }), fc.constantFrom('', '\r\n\t '))
    .map(([json, space]) => JSON.stringify(json, null, space));
  const value = fc.oneof(
    fc.array(piece, { maxLength: 6 }).map((pieces) => pieces.join('')),
    fc.array(piece, { maxLength: 4 }).map((pieces) => `"${pieces.join('')}"`),
    valid,
    fc
      .tuple(valid, fc.nat(), fc.nat(1), fc.option(piece, { nil: '' }))
      .map(([text, at, cut, put]) => [...text].toSpliced(at % text.length, cut, put).join('')),
  );
  fc.assert(
    fc.property(value, (text) => {
      const bytes = Buffer.from(`{"a":${text}}`);
      fc.pre(bytes.length < 1000);
      const isValue = text === text.trim() && parseJson(text) !== undefined;
      expect(pattern.fits(bytes, 0, bytes.length)).toBe(isValue);
    }),
    { seed: 1, numRuns: 20_000 },
  );
});

it('leaves a value that is nested too deep to the parser', () => {
  const { cached } = reading();
  const deep = (viewer) => personal(1, 0).replace('false', `${'['.repeat(50_000)}${viewer}${']'.repeat(50_000)}`);
  for (let viewer = 0; viewer < 4; viewer++) expect(cached(deep(viewer))[0]).toEqual([[1, NOW]]);
});

it('reads every message as parsing it would, however like the last one it is', () => {
  const shapes = [
    (seq, free, type) => `{"type":${type},"to":${free},"data":{"seq":${seq}},"ts":${NOW}}`,
    (seq, free, type) => `{ "to" : ${free}, "type": ${type}, "d\\u0061ta": { "s\\u0065q": ${seq} }, "ts": ${NOW} }`,
    (seq, free, type) => `{"type":${type},"data":"{\\"seq\\":${seq}}","ts":${NOW},"to":${free}}`,
    (seq, free, type) => `[{"tags":["to",":"],"type":${type},"data":{"seq":${seq}},"to":${free},"ts":${NOW}}]`,
  ];
  const free = fc.constantFrom(
    '1',
    '22',
    '"a"',
    '"\\""',
    'null',
    '01',
    '"',
    '1,"ts":5',
    '"a","type":"x"',
    '{}',
    '[{"seq":9}]',
    '[',
    '',
  );
  const type = fc.constantFrom('"score"', '"score"', '"score"', '"chats"');
  const message = fc.tuple(fc.integer({ min: 1, max: 2 }), free, type, fc.constantFrom(0, 0, 0, 0, 1));
  fc.assert(
    fc.property(fc.constantFrom(...shapes), fc.array(message, { minLength: 30, maxLength: 60 }), (shape, messages) => {
      const { cached, parsed } = reading();
      for (const [seq, free, type, cut] of messages) {
        const text = shape(seq, free, type).slice(0, -cut || undefined);
        expect(cached(text)).toEqual(parsed(text));
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});
