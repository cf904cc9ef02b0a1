import fc from 'fast-check';
import { expect, test } from 'vitest';
import { drawChaos } from '../../faults/chaos.ts';
import { readAddress } from '../components/declared-parts.ts';
import { requirePrograms } from '../components/programs.ts';
import { load, OWN, refusal } from '../scenario-file/scenario-file.fixture.ts';

const PARTS = `${OWN}components:
  edge-1: { run: [node] }
  edge-2: { run: [node] }
  cache: { pause: [a], resume: [b] }
  api: { metrics: "http://127.0.0.1:9100/metrics" }
proxies:
  broker: { listen: 6380, to: 6379 }
  front: { listen: "0.0.0.0:8000", to: "example.test:8000" }
`;
const fault = (keys: string) => `${PARTS}faults: [{ at: 1s, for: 1s, ${keys} }]`;
const component = (keys: string) => `${OWN}components: { a: { ${keys} } }\n`;

test.each([
  [fault('kill: cache'), 'no way to do that to "cache": give that component run, or kill and start'],
  [fault('pause: api'), 'or pause and resume'],
  [fault('rollingRestart: [edge-1, egde-2]'), 'no component "egde-2": did you mean "edge-2"?'],
  [fault('kill: edge, which: 3'), 'names only 2'],
  [fault('kill: edge, on: broker'), 'on: means nothing to kill'],
  [fault('reset: borker'), 'did you mean "broker"?'],
  [fault('delay: 1s'), 'needs on, to say which proxy: broker, front'],
  [fault('throttle: 1KB/s, on: fronts'), 'did you mean "front"?'],
  [`${OWN}faults: [{ at: 1s, reset: x }]`, 'declare one under proxies'],
  [`${OWN}chaos: { faults: 1, from: 0, until: 9s }`, 'nothing to draw from'],
  [`${component('run: [a]')}chaos: { faults: 1, from: 0, until: 9s, kinds: [delay] }`, 'choose from kill, pause'],
  [component('kill: [a]'), 'needs start'],
  [component('run: [a], kill: [b]'), 'does not go with run'],
  [component('run: ["{{tmpDir}}"]'), 'did you mean {{tempDir}}?'],
  [component('run: [a], ready: "tcp://127.0.0.1"'), 'needs a port'],
  [`${component('run: [a], ready: "tcp://localhost:1"')}proxies: { p: { listen: 1, to: 2 } }`, 'always accepts'],
  [`${OWN}proxies: { p: { listen: 1, to: "localhost:1" } }`, 'leads back to this proxy'],
  [`${OWN}proxies: { p: { listen: 1, to: 2 }, q: { listen: 2, to: 1 } }`, 'leads back to this proxy'],
  [`${OWN}proxies: { p: { listen: 1, to: 2 }, q: { listen: 1, to: 3 } }`, '"p" listens there already'],
  [`${OWN}proxies: { p: { listen: 70000, to: 2 } }`, 'must be host:port'],
])('mistake %# is refused, with what to do', async (text, words) => {
  expect((await refusal(text)).join('\n')).toContain(words);
});

test('an address with no host is on loopback', () => {
  expect(['80', ':80', '[::1]:80', 'db:80', '0', 'tcp://db:80'].map((text) => readAddress(text)?.host)).toEqual([
    '127.0.0.1',
    '127.0.0.1',
    '::1',
    'db',
    undefined,
    undefined,
  ]);
});

test('a command that could not be run is refused before anything is broken', () => {
  const components = { db: { kill: ['true'], start: ['docker start db'] } };
  expect(() => requirePrograms({ components }, undefined)).toThrow(/components.db.start: .* make each word an item/);
});

test('chaos draws every fault that the declared parts can take, and only faults that could have been written', async () => {
  const { scenario, kind } = await load(`${PARTS}chaos: { faults: 10, from: 0, until: 30s }`);
  const seen = new Set<string>();
  fc.assert(
    fc.property(fc.nat(), (seed) => {
      const faults = drawChaos(scenario.chaos, seed, kind.faultCatalog(scenario));
      expect(kind.problems({ ...scenario, faults }, () => false)).toEqual([]);
      for (const { at: _at, for: _for, which: _which, delay, throttle, ...rest } of faults)
        seen.add(`${delay ? 'delay ' : throttle ? 'throttle ' : ''}${Object.entries(rest).flat().join(' ')}`);
    }),
    { seed: 1, numRuns: 30 },
  );
  const onLinks = ['delay on', 'throttle on', 'reset', 'partition'].flatMap((key) => [`${key} broker`, `${key} front`]);
  const onEdges = ['kill', 'pause'].flatMap((key) => [`${key} edge-1`, `${key} edge-2`]);
  expect(seen).toEqual(new Set([...onLinks, ...onEdges, 'pause cache', 'rollingRestart edge']));
});
