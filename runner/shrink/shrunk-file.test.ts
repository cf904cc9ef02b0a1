import { mkdirSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test, vi } from 'vitest';
import { loadScenario } from '../../cli/scenarios.ts';
import { faultSeed, specsOf } from '../../faults/plan-faults.ts';
import { scratchDir } from '../end-to-end/cli.fixture.ts';
import { faultsToShrink } from './recipe.ts';
import { shrunkText } from './shrunk-file.ts';

/** Saves the scenario with some of its faults, shortened to 100 ms, in a folder of its own. */
async function saved(from: string, overrides: object, numbers: number[], flaw?: string) {
  const original = await loadScenario(from, overrides);
  const faults = numbers.map((number) => ({ ...faultsToShrink(original)[number], forMs: 100 }));
  const folder = join(scratchDir(), 'out');
  mkdirSync(folder);
  const text = shrunkText({ from, overrides, flaw, faults }, original, folder, ['one\nseed: 9']);
  writeFileSync(join(folder, 'shrunk.yaml'), text);
  return { original, text, file: join(folder, 'shrunk.yaml') };
}

function ownFile() {
  const file = join(scratchDir(), 'own.yaml');
  writeFileSync(
    file,
    `duration: 10s
target:
  protocol: websocket
  url: ws://127.0.0.1:1/?as=\${SHRUNK_LOGIN}
  headers: { Authorization: Bearer written-in-the-file }
  fields: { sentAt: ts }
  maxSilence: 5s
viewers: [{ name: all, count: 10 }]
faults:
  - { at: 1s, for: 1s, run: [a], undo: [b] }
  - { at: 3s, for: 1s, run: [a, --token, written-in-a-fault], undo: [b, "\${SHRUNK_LOGIN}"] }
budgets: [faults.0.lost == 0, faults.1.lost == 0 when faults.1.viewersTouched > 0, faults.1.lost == 0 when faults.0.lost > 0]
`,
  );
  vi.stubEnv('SHRUNK_LOGIN', 'from-the-environment');
  return file;
}

test('drawn faults keep their times and the seeds that choose their targets', async () => {
  const { original, text, file } = await saved(
    'random-chaos',
    { seed: '7', duration: '47s', viewers: '9' },
    [1, 3],
    'a-flaw',
  );
  const { scenario, recipe } = await loadScenario(file);
  const drawn = specsOf(original.scenario, original.kind.faultCatalog(original.scenario));
  expect(text).toContain('shrunkFrom: random-chaos\n');
  expect(scenario).toMatchObject({ seed: 7, duration: 47_000, chaos: undefined, viewers: original.scenario.viewers });
  expect(scenario.faults).toMatchObject([1, 3].map((number) => ({ ...drawn[number], for: 100 })));
  expect([0, 1].map((index) => faultSeed(scenario, index))).toEqual([1, 3].map((n) => faultSeed(original.scenario, n)));
  expect(recipe.flaw).toBe('a-flaw');
  await expect(loadScenario(file, { seed: '8' })).rejects.toThrow(/shrink it again|cannot be shortened/);
});

test('it holds no secret, reads variables afresh, and renumbers budgets', async () => {
  const from = ownFile();
  const set = [
    'target.headers.X-Api-Key=typed-on-the-line',
    `target.headers.Cookie=\${SHRUNK_LOGIN}`,
    'viewers.all.count=4',
  ];
  const { text, file } = await saved(from, { set }, [1]);
  expect(text).not.toMatch(/written-in|typed-on|from-the/);
  await expect(loadScenario(file)).rejects.toThrow('Give it again: --set target.headers.X-Api-Key=...');
  vi.stubEnv('SHRUNK_LOGIN', 'another-login');
  const loaded = await loadScenario(file, { set: [set[0]] });
  expect(loaded.file).toBe(from);
  expect(loaded.scenario).toMatchObject({
    target: { headers: { 'X-Api-Key': 'typed-on-the-line', Cookie: 'another-login' } },
    viewers: [{ count: 4 }],
    faults: [{ at: 3000, for: 100, run: ['a', '--token', 'written-in-a-fault'], undo: ['b', 'another-login'] }],
    budgets: ['faults.0.lost == 0 when faults.0.viewersTouched > 0'],
  });
  expect(JSON.stringify(loaded.shown)).not.toMatch(/written-in|typed-on|another-login/);
});

test('a file that --set named is found from any folder', async () => {
  const file = join(scratchDir(), 'ca.pem');
  writeFileSync(file, '');
  const set = ['target.url=wss://127.0.0.1:1/', `target.tls={ ca: ${relative('.', file)} }`];
  expect((await saved(ownFile(), { set }, [0])).text).toContain(`target.tls.ca="${file}"`);
});

test.each([
  ['number: 1', 'number: 5', 'is now missing'],
  ['is: run', 'is: http', 'is now "run"'],
  ['100ms', '2s', 'cannot be shortened'],
  ['100ms', 'soon', 'faults.0.for'],
  ['faults:', 'fault:', 'fault'],
  [/shrunkFrom: .*/, 'shrunkFrom: ./shrunk.yaml', 'shrunkFrom: unknown key'],
])('%s changed to %s is refused', async (before, after, why) => {
  const { text, file } = await saved(ownFile(), {}, [1]);
  writeFileSync(file, text.replace(before, after));
  await expect(loadScenario(file)).rejects.toThrow(why);
});
