import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { UsageError } from '../../contract/errors.ts';
import { eventsOf, request, score } from './balls.fixture.ts';
import { match } from './workload.ts';

const folder = await mkdtemp(join(tmpdir(), 'grandstand-cricsheet-'));
afterAll(() => rm(folder, { recursive: true }));

let files = 0;
async function fileOf(content: string | Buffer) {
  const path = join(folder, `${files++}.json`);
  await writeFile(path, content);
  return path;
}

function delivery(batter: number, extras: Record<string, number> = {}, rest: object = {}) {
  const extra = Object.values(extras).reduce((sum, runs) => sum + runs, 0);
  const runs = { batter, extras: extra, total: batter + extra };
  return { batter: 'Zoë', non_striker: '__proto__', bowler: '11', runs, ...(extra && { extras }), ...rest };
}
const innings = (deliveries: object[], rest: object = {}) => ({ team: 'A', overs: [{ over: 0, deliveries }], ...rest });
const wickets = (...pairs: string[][]) => ({ wickets: pairs.map(([player_out, kind]) => ({ player_out, kind })) });
const oneOver = (...deliveries: object[]) => JSON.stringify({ innings: [innings(deliveries)] });

const testMatch = {
  info: { match_type: 'Test' },
  innings: [
    innings(
      [
        delivery(4),
        delivery(0, {}, wickets(['Zoë', 'retired hurt'])),
        delivery(1, { penalty: 5 }, { batter: 'Cy' }),
        delivery(0, {}, { batter: 'Cy', ...wickets(['Cy', 'caught'], ['Di', 'timed out']) }),
        delivery(0, { noballs: 1, legbyes: 2 }),
      ],
      { declared: true, penalty_runs: { post: 5 }, absent_hurt: ['Ed'] },
    ),
    { team: 'B', forfeited: true },
    { team: 'A', overs: [] },
    innings([delivery(0, { wides: 1 }), ...Array(7).fill(delivery(1))], {
      team: 'B',
      penalty_runs: { pre: 5 },
      target: { runs: 19, overs: 2.1 },
    }),
    innings([delivery(6)], { super_over: true }),
  ],
};

test('plays the rarities of the format to the right score', async () => {
  const state = score(await eventsOf({}, await fileOf(JSON.stringify(testMatch))));
  expect(state.innings).toMatchObject([
    {
      runs: 18,
      wickets: 2,
      closed: 'declared',
      freeHit: false,
      extras: { noBalls: 1, legByes: 2, penalty: 10 },
      batting: [
        { name: 'Zoë', runs: 4, left: null },
        { name: '__proto__', left: null },
        { name: 'Cy', runs: 1, left: 'caught' },
        { name: 'Di', left: 'timed out' },
      ],
      bowling: [{ name: '11', balls: 4, runs: 6, wickets: 1 }],
    },
    { runs: 0, wickets: 0, closed: 'forfeited' },
    { runs: 0, closed: 'abandoned' },
    { runs: 13, balls: 7, lastBall: { over: 0, ball: 7 }, target: { runs: 19, balls: 13 }, requiredRate: 6 },
    { runs: 6, superOver: true },
  ]);
});

test('stops at the count, and tags a dismissal but not a retirement', async () => {
  const items = await match.traffic(request({ count: 4 }, await fileOf(JSON.stringify(testMatch))));
  expect(items.map((item) => item.tag)).toEqual([undefined, undefined, undefined, 'wicket']);
});

test('a byte order mark and CRLF make no difference', async () => {
  const text = JSON.stringify(testMatch, null, 2);
  const windows = `\uFEFF${text.replaceAll('\n', '\r\n')}`;
  expect(await eventsOf({}, await fileOf(windows))).toEqual(await eventsOf({}, await fileOf(text)));
});

test.each([
  ['is missing', undefined, 'ENOENT'],
  ['is YAML', 'meta:\n  data_version: 0.92', 'not valid JSON'],
  ['is not UTF-8', Buffer.from(oneOver(delivery(0)), 'latin1'), 'utf-8'],
  ['is huge', ' '.repeat(10_000_001), 'limit of 10 MB'],
  ['has no innings', '{"innings":[]}', 'no innings'],
  ['has a total that does not add up', oneOver(delivery(1, {}, { runs: { batter: 1, total: 2 } })), '[0].runs.total'],
  ['has an unknown extra', oneOver(delivery(0, { bonus: 1 })), 'bonus'],
  ['breaks a rule', oneOver(delivery(0), delivery(2, { wides: 1 })), 'innings 1, ball 0.2, runs'],
])('says so when the file %s', async (_, content, cause) => {
  const refused = eventsOf({}, content === undefined ? join(folder, 'none.json') : await fileOf(content));
  await expect(refused).rejects.toThrow(UsageError);
  await expect(refused).rejects.toThrow(cause);
});
