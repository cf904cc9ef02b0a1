import { expect, test } from 'vitest';
import { withEverything } from './html/busy-run.fixture.ts';
import { resultWith, withHostileText, withTrouble } from './result.fixture.ts';
import { timelineCsv } from './timeline-csv.ts';

function rowsOf(result) {
  const cellsOf = (line) =>
    [...line.matchAll(/(?:^|,)(?:"((?:[^"]|"")*)"|([^,]*))/g)].map(([, quoted, bare]) => quoted ?? bare);
  const [header, ...lines] = timelineCsv(result).trimEnd().split('\r\n').map(cellsOf);
  for (const cells of lines) expect(cells).toHaveLength(header.length);
  return lines.map((cells) => Object.fromEntries(header.map((name, column) => [name, cells[column]])));
}

test('each step is a row, with its faults and components', () => {
  const result = resultWith(withTrouble);
  const rows = rowsOf(result);
  expect(rows).toHaveLength(result.timeline.points.length);
  expect(rows[6]).toMatchObject({ atMs: '6000', lost: '40', faults: 'pause gateway-2', 'cpuCores.gateway-2': '0.01' });
  expect(rows[5]).toMatchObject({ lost: '0', faults: '', joinTimeP99Ms: '' });
});

test('what the run could not measure is empty, not zero', () => {
  const rows = rowsOf(resultWith(({ deliveries }) => Object.assign(deliveries, { lost: null })));
  expect(rows[3]).toMatchObject({ lost: '' });
});

test('no cell is a formula in a spreadsheet', () => {
  const rows = rowsOf(resultWith(withHostileText));
  expect(rows[6]!.faults).toMatch(/^'=1\+1/);
  expect(
    rows
      .flatMap(Object.entries)
      .flat()
      .filter((cell) => /^[=+\-@]/.test(cell)),
  ).toEqual([]);
});

test("it has each step's requests, and each group's worst age", () => {
  const rows = timelineCsv(resultWith(withEverything)).split('\r\n');
  expect(rows[0]).toMatch(/ageMaxMs.stand-1,ageMaxMs.stand-2,requests.login,failedRequests.login,requestP99Ms.login$/);
  expect(rows[7]).toMatch(/,10,2500,100,10,20$/);
});
