import { readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { V1_TEXT } from '../../reports/result.fixture.ts';
import { runCli, scratchDir, startCli } from '../../runner/end-to-end/cli.fixture.ts';

const REPORTS = ['junit.xml', 'misses.csv', 'report.html', 'summary.md', 'timeline.csv'];

async function report(text, args: string[] = [], name = 'result.json') {
  const cwd = scratchDir();
  writeFileSync(join(cwd, name), text);
  const ended = await startCli(['report', name, ...args], { cwd }).finished;
  return { ...ended, files: readdirSync(cwd).sort(), read: (file) => readFileSync(join(cwd, file), 'utf8') };
}

test("a run's reports are made again, byte for byte, from its result alone", async () => {
  const run = await runCli('steady', ['--viewers', '100', '--duration', '3s']);
  const again = await report(readFileSync(join(run.outDir, 'result.json')));
  expect(again.code).toBe(run.code);
  for (const name of REPORTS) expect(again.read(name)).toBe(readFileSync(join(run.outDir, name), 'utf8'));
});

test('a result with a byte order mark and CRLF opens', async () => {
  const { code, files } = await report(`\uFEFF${V1_TEXT.replaceAll('\n', '\r\n')}`);
  expect([code, files]).toEqual([0, [...REPORTS, 'result.json'].sort()]);
});

test('other budgets give another verdict, say so, and leave the result as it was', async () => {
  const { code, read } = await report(V1_TEXT, ['--budget', 'deliveryAge.p99 < 1ms', '--out', 'strict']);
  expect(code).toBe(1);
  expect(read('strict/summary.md')).toMatch(/Fail.*Judged afterwards.*deliveries\.lost == 0/s);
  expect(read('strict/summary.md')).not.toContain('joinTime.p99 < 2s');
  expect(read('result.json')).toBe(V1_TEXT);
});

test.each([
  ['a damaged result', V1_TEXT.slice(0, 900), [], 'result.json', /result\.json cannot be used.*cut short/],
  ['a wrong budget', V1_TEXT, ['--budget', 'deliveryAge.p98 < 1s'], 'result.json', /not a figure/],
  [
    'a budget on a modelled result',
    V1_TEXT.replace('"measured"', '"modelled"'),
    ['--budget', 'deliveryAge.p99 < 1s'],
    'result.json',
    /simulate again/,
  ],
  ['a result with the name of a report', V1_TEXT, [], 'summary.md', /would take the place/],
])('%s is refused, and nothing is written', async (_, text, args, name, reason) => {
  const { code, output, files, read } = await report(text, args, name);
  expect([code, files, read(name)]).toEqual([2, [name], text]);
  expect(output).toMatch(reason);
});

test('a file over the size limit is refused unread', async () => {
  const file = join(scratchDir(), 'result.json');
  writeFileSync(file, '');
  truncateSync(file, 300e6);
  expect(await startCli(['report', file]).finished).toMatchObject({
    code: 2,
    output: expect.stringMatching(/limit is 256 MB/),
  });
});
