import { expect, test } from 'vitest';
import { missesCsv } from './misses-csv.ts';
import { parseResult } from './read-result.ts';
import { resultWith, V1_TEXT, withHostileText, withTrouble } from './result.fixture.ts';
import { stories } from './stories.ts';

const rowOf = (result) => missesCsv(result).split('\r\n')[1];

test("a row has a viewer's whole story", () => {
  expect(rowOf(resultWith(withTrouble))).toBe(
    '17,stand-2,topic-1,1200,1230,gateway-1,gateway-2,0,5,0,0,0,0,0,6100,6900,"7, 9 to 12",1,6050,"closed 1013: try later",8300,',
  );
});

test("a server's text is no formula, and stays on its line", () => {
  const csv = missesCsv(resultWith(withHostileText));
  expect(csv.trim().split(/\r|\n/).filter(Boolean)).toHaveLength(2);
  expect(csv.match(/"'=1\+1/g)).toHaveLength(4);
  expect(csv).not.toMatch(/,"?=/);
});

test('an example of an earlier release makes up nothing', () => {
  const example = { viewer: 3, group: 'all', gateway: 'one', topic: 'final', missed: [[4, 4]], wrongState: false };
  const result = parseResult(JSON.stringify({ ...JSON.parse(V1_TEXT), examples: [example] }));
  expect(rowOf(result)).toBe('3,all,final,,,,one,0,,,,,,0,,,4,,,,,');
  expect(stories(result, 1)).toEqual(['Viewer 3 (group all, one, final): It missed sequence 4.']);
});
