import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { loadScenario, resolveScenario, TARGET_KINDS } from '../../cli/scenarios.ts';
import { UsageError } from '../../contract/errors.ts';
import { Secrets } from '../secrets/secrets.ts';
import { importScenarioModule } from './import-module.ts';
import { shippedScenarios } from './load.ts';
import { resolveSource } from './resolve.ts';
import { load, OWN, ownWith, refusal, STACK, save } from './scenario-file.fixture.ts';
import { yamlSource } from './yaml-source.ts';

const JSON_TEXT = JSON.stringify(parse(OWN), null, 2);

describe('a file as people save it means the same', () => {
  test.each([
    ['CRLF and a BOM', 'feed.yaml', `\ufeff${OWN.replaceAll('\n', '\r\n')}`],
    ['tabs throughout', 'feed.yaml', OWN.replace(/^ {2}/gm, '\t')],
    ['no-break spaces', 'feed.yaml', OWN.replace(/^ {2}/gm, '\u00a0\u00a0').replace(': 30s', ':\u00a030\u00a0s')],
    ['a Markdown fence', 'feed.yaml', `\`\`\`yaml\n${OWN}\`\`\`\n`],
    ['units in words', 'feed.yaml', OWN.replace('30s', '30 seconds').replace('100', '0.1k')],
    ['an empty section', 'feed.yaml', `${OWN}faults:\n  # - { at: 1s }\n`],
    ['a merge key', 'feed.yaml', OWN.replace('count: 100', '<<: { count: 100 }')],
    ['JSON', 'feed.json', JSON_TEXT],
    ['JSON with tabs', 'feed.json', JSON.stringify(parse(OWN), null, '\t')],
    ['JSON by hand', 'feed.json', `// it's mine\n${JSON_TEXT.replace('"10s"', "'10s', /* ramp */")}`],
  ])('%s', async (_, name, text) => {
    expect((await load(text, {}, name)).scenario).toEqual((await load(OWN)).scenario);
  });

  test.each(['1.25E+00', '125e-2'])('a plain number may have an exponent, as in %s', async (typed) => {
    expect((await load(`${OWN}topics: { spread: zipf, exponent: ${typed} }\n`)).scenario.topics.exponent).toBe(1.25);
  });

  test('text that looks like a number stays as typed, and JSON data keeps its types', async () => {
    const lines = ['headers: { x-version: 1.10, x-id: 007 }', 'subscribe: { v: 1.0, ok: true }', 'compress: yes'];
    expect((await load(ownWith(...lines))).scenario.target).toMatchObject({
      headers: { 'x-version': '1.10', 'x-id': '007' },
      subscribe: ['{"v":1,"ok":true}'],
      compress: true,
    });
  });
});

describe('a slip gets one message, with its line and cause', () => {
  test.each([
    ['count: 100', 'count: 10,000', /:9: .*10,000 is read as 10/],
    ['count: 100', 'count: 1,000,000', /:9: .*a comma ends the value/],
    ['over: 10s', 'over: 1,5s', /:9: .*write 1\.5/],
    ['30s', '1,5s', /:1: .*decimal comma/],
    ['30s', '30', /:1: duration: .*no unit/],
    ['count: 100', 'count: 10.000', /:9: .*ambiguous: write 10000 or 10/],
    ['count: 100', 'count: 10m', /:9: .*10M/],
    ['count: 100', 'count: 010', /:9: .*octal/],
    ['count: 100', 'count:100', /:9: .*space after the colon/],
    ['count: 100', 'cuont: 100', /:9: .*did you mean "count"/],
    ['count: 100', 'count: 100, count: 5', /:9: count is given twice/],
    ['count: 100', `count: \${VIEWERS}`, /:9: .*put quotes round a value that has \$\{/],
    ['ws://127.0.0.1:8080/live', '{{topic}}', /:4: put quotes round/],
    ['sequence: seq', 'sequence: @id', /:5: put quotes round/],
    ['ws://127.0.0.1:8080/live', '“ws://127.0.0.1:8080/live”', /:4: curly quotes/],
    ['  url: ws', '\turl: ws', /:4: .*tab/],
    ['websocket', 'websockt', /:3: .*did you mean "websocket"/],
    ['fields', 'feilds', /:5: .*did you mean "fields"/],
    ['target', 'traget', /:2: .*did you mean "target"/],
    ['duration: 30s\n', '', /duration: is missing/],
    ['publish:', 'faults: [{ at: 1s, for: 1s, drop: 5% }]\npublish:', /:6: faults.0.drop: is only for the bundled/],
    ['publish:', 'faults: [{ at: 1s, for: 1s, double: 5% }]\npublish:', /:6: faults.0.double: is only for the bundled/],
    ['publish:', 'faults: [{ at: 1s, for: 1s, swap: 5% }]\npublish:', /:6: faults.0.swap: is only for the bundled/],
    ['publish:', 'faults: [{ at: 1s, for: 1s }]\npublish:', /:6: faults.0: says nothing to do/],
    ['publish:', '  subscribe: { id: 12345678901234567890 }\npublish:', /:6: .*put quotes round it/],
    ['publish:', 'budgets: [viewers.joined >= 10,000]\npublish:', /:6: .*a comma ends the value/],
    ['publish:', 'windows: { 1st: {} }\npublish:', /:6: .*must start with a letter/],
    ['publish:', '  subscribe: &loop { a: *loop }\npublish:', /holds itself/],
    ['publish:', 'description: *bold*\npublish:', /:6: .*needs quotes/],
  ])('%s as %s', async (right, wrong, message) => {
    expect(await refusal(OWN.replace(right, wrong))).toEqual([expect.stringMatching(message)]);
  });

  test('in JSON too', async () => {
    const lines = await refusal(JSON_TEXT.replace('100', '10,000'), {}, 'feed.json');
    expect(lines).toEqual([expect.stringMatching(/^feed\.json:17: .*a comma ends the value/)]);
  });

  test('a misspelt stack is not taken for a target of your own', async () => {
    expect(await refusal(STACK.replace('stack', 'stak'))).toEqual([expect.stringContaining('did you mean "stack"')]);
  });
});

test('every problem is listed at once, those between keys included', async () => {
  const text = OWN.replace('fields: { sequence', 'feilds: { sequnce').replace(
    'count: 100, over: 10s',
    'count: x, over: 1m',
  );
  expect(await refusal(`${text}budgets:\n  - groups.stedy.joinTime.p99 < 1s\n  - slowDrops = 0\n`)).toEqual([
    'feed.yaml:5: target.feilds: unknown key: did you mean "fields"?',
    'feed.yaml:5: target.fields.sequnce: unknown key: did you mean "sequence"?',
    'feed.yaml:9: viewers.0.count: "x" is not a number such as 5000 or 10k',
    'feed.yaml:9: viewers.0.over: lasts from 0 ms until 60 s, but the run ends at 30 s',
    'feed.yaml:11: budgets.0: no group is named "stedy": did you mean "steady"?',
    'feed.yaml:12: budgets.1: = is not an operator: use ==',
  ]);
});

test('no value in any place, and no damage to the text, ends in a crash', async () => {
  const rich = `${ownWith('snapshot: { url: "http://127.0.0.1/s", sequence: n }', 'tls: {}', 'auth: {}', 'subscribe: [a]')}
  - { name: slow, count: 1, reconnect: { base: 1s }, link: { stall: { at: 1s, for: 1s }, flap: { every: 1s } } }
faults: [{ at: 1s, http: { url: "http://127.0.0.1/" }, undo: [a] }, { at: 1s, run: [a], undo: { url: "http://127.0.0.1/" } }]
windows: { a: { from: 1s } }
topics: { count: 2 }
budgets: [slowDrops == 0]
`;
  const stack = `${STACK}publish: { cues: [{ at: 1s, event: wicket }] }
chaos: { faults: 1, from: 1s, until: 2s, kinds: [kill] }
faults: [{ at: 1s, for: 1s, kill: gateway, which: 1 }]
`;
  const survives = async (read: () => unknown) => {
    try {
      await read();
    } catch (error) {
      if (!(error instanceof UsageError) || /NaN|undefined|\[object/.test(error.message)) throw error;
    }
  };
  const odd = [null, undefined, '', 'x', 0, -1, true, [], [null], [[]], {}, { x: {} }, () => 1];
  function* mutants(value: unknown): Generator<unknown> {
    yield* odd;
    if (typeof value !== 'object' || value === null) return;
    for (const [key, child] of Object.entries(value))
      for (const mutant of mutants(child))
        yield Array.isArray(value) ? value.with(Number(key), mutant) : { ...value, [key]: mutant };
  }
  for (const text of [rich, stack]) {
    for (const mutant of mutants(parse(text))) await survives(() => resolveScenario(mutant, { baseDir: '.' }));
    const damage = fc.tuple(fc.nat(text.length), fc.nat(6), fc.constantFrom(...'{}[],:&*!|>-?"\'#\n\t 0$', '<<: ', ''));
    await fc.assert(
      fc.asyncProperty(damage, ([at, cut, put]) =>
        survives(() =>
          resolveSource(
            yamlSource(text.slice(0, at) + put + text.slice(at + cut), 'f'),
            { baseDir: '.', kinds: TARGET_KINDS },
            new Secrets(),
          ),
        ),
      ),
      { seed: 1, numRuns: 300 },
    );
  }
});

describe('a file that cannot be a scenario is refused', () => {
  const bomb = Array.from({ length: 12 }, (_, n) => `k${n + 1}: &k${n + 1} [${`*k${n}, `.repeat(9)}]`).join('\n');
  test.each([
    ['empty', '', /a scenario is a mapping/],
    ['too large', `${OWN}#${'x'.repeat(1e6)}`, /limit .* is 1 MB/],
    ['too many keys', 'a: 1\n'.repeat(10_001), /limit is 20,000 keys and values/],
    ['UTF-16', Buffer.from(`\ufeff${OWN}`, 'utf16le'), /not UTF-8/],
    ['aliases that multiply', `k0: &k0 [x]\n${bomb}`, /aliases expand/],
  ])('%s', async (_, text, message) => {
    expect(await refusal(text)).toEqual([expect.stringMatching(message)]);
  });
});

describe('finding files', () => {
  test("named files are found from the scenario's folder, and the name comes from the file's", async () => {
    const file = save({ 'final.yaml': `${STACK}publish: { match: m.json }`, 'm.json': '{}' });
    const { scenario } = await loadScenario(file);
    expect(scenario).toMatchObject({ name: 'final', publish: { match: join(dirname(file), 'm.json') } });
  });

  test('a file from --set is found from the working directory', async () => {
    const { scenario } = await load(STACK, { set: ['publish.match=package.json'] });
    expect(scenario.publish).toMatchObject({ match: join(process.cwd(), 'package.json') });
  });

  test('a missing file is named, with the nearest that is there', async () => {
    expect(await refusal(`${STACK}publish: { match: m.json }`)).toEqual([expect.stringMatching(/:5: .*no file/)]);
    const file = save({ 'feed.yaml': OWN });
    await expect(loadScenario(file.replace('.yaml', '.yml'))).rejects.toThrow(`did you mean ${file}?`);
    await expect(loadScenario('no-such-scenario')).rejects.toThrow('no shipped scenario is named');
  });

  test('each shipped scenario loads by name, and is suggested for a slip', async () => {
    for (const { name, file } of await shippedScenarios()) {
      expect((await loadScenario(name)).file).toBe(file);
      await expect(loadScenario(`${name}x`)).rejects.toThrow(`did you mean "${name}"`);
    }
  });
});

describe('a TypeScript scenario', () => {
  const module = `import { defineScenario } from 'grandstand';
const count: number = 5;
export default defineScenario({
  name: 'typed',
  duration: '10s',
  target: { protocol: 'websocket', url: 'ws://127.0.0.1:1', maxSilence: '1s', decode: () => [{ sequence: 7 }] },
  viewers: [{ name: 'all', count }],
});`;

  test.each(['feed.ts', 'feed.mjs'])('imports grandstand from anywhere, as %s', async (name) => {
    const { shown, file } = await load(name === 'feed.ts' ? module : module.replace(': number', ''), {}, name);
    expect(shown.target).toMatchObject({ decode: '[function]' });
    expect((await importScenarioModule(file, new Secrets())).input).toMatchObject({
      target: { decode: expect.any(Function) },
    });
  });

  test.each([
    ['a wrong key', module.replace('duration', 'duraton'), /^feed\.ts: duraton: .*"duration"/],
    ['a syntax error', module.replace('= 5', '= = 5'), /^feed\.ts:2: /],
    ['a throw', module.replace('= 5', '= nothing'), /^feed\.ts:2: nothing is not defined$/],
    ['no default export', module.replace('export default', 'export const a ='), /default export/],
  ])('with %s is refused in one line', async (_, text, message) => {
    expect(await refusal(text, {}, 'feed.ts')).toEqual([expect.stringMatching(message)]);
  });
});
