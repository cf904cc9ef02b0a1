import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resultWith } from '../../reports/result.fixture.ts';
import { scratchDir, startCli } from '../../runner/end-to-end/cli.fixture.ts';

function saved(label, p99s) {
  const folder = scratchDir();
  return p99s.map((p99, index) => {
    const file = join(folder, `${index}.json`);
    const result = resultWith(({ run, deliveryAge }) => {
      run.id = `${label}${index}`;
      deliveryAge.p99 = deliveryAge.floor.p99 = p99;
    });
    writeFileSync(file, JSON.stringify(result));
    return file;
  });
}

const baseline = saved('old', [100, 104, 96]);
const slower = saved('new', [150, 156, 144]);

test.each([
  [1, slower, /FAIL +deliveryAge\.p99 +99\.9 ms +150 ms +\+50%/],
  [0, [...slower, '--tolerance', '60%'], /PASS: with a tolerance of 60%/],
  [3, slower.slice(0, 1), /INCONCLUSIVE.*3 runs a side/s],
  [2, baseline, /the same run/],
  [2, [...slower, '--tolerance', '10'], /--tolerance: .*write a share as/],
])('exit code %i comes with its reason', async (code, candidate, said) => {
  const ended = await startCli(['compare', '--baseline', ...baseline, '--candidate', ...candidate]).finished;
  expect(ended).toEqual({ code, output: expect.stringMatching(said) });
});

test('--out writes three files, and a refusal takes them away', async () => {
  const out = scratchDir();
  const compare = (candidate) =>
    startCli(['compare', '--out', out, '--baseline', ...baseline, '--candidate', ...candidate]).finished;
  expect(await compare(slower)).toMatchObject({ code: 1, output: expect.stringContaining(`Saved in ${out}`) });
  expect(readdirSync(out).sort()).toEqual(['comparison.html', 'comparison.junit.xml', 'comparison.md']);
  expect(await compare(baseline)).toMatchObject({ code: 2 });
  expect(readdirSync(out)).toEqual([]);
});
