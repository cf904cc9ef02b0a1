import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from 'vitest';
import { runCli, scratchDir, startCli } from './cli.fixture.ts';
import { test } from './fan-out-server.fixture.ts';

const cues = [
  { at: '2610ms', event: 'goal' },
  { at: '2200ms', event: 'goal' },
  { at: '2200ms', event: 'card' },
];
const crowdAfter = (at: string) => [
  { name: 'all', count: 6 },
  { name: 'rush', count: 8, after: 'goal', at },
];

describe.concurrent("a tag on the user's own system", () => {
  test('is published, timed apart and marked, and a crowd follows it', async ({ serve, expect }) => {
    const connectedAt: number[] = [];
    const server = await serve({ connected: () => connectedAt.push(Date.now()) });
    const { code, result, output } = await runCli(
      server.scenario({
        publish: { cues, body: '{"seq":{{sequence}},"ts":{{sentAt}},"kind":"{{tag}}"}' },
        viewers: crowdAfter('50ms'),
        budgets: ['tags.goal.deliveryAge.max < 30s'],
      }),
    );
    expect(code, output).toBe(0);
    const events = server.published.map((body) => JSON.parse(body));
    expect(events.map(({ kind }) => kind)).toEqual(['', '', 'goal', 'card', '', '', 'goal', '', '', '']);
    expect(result.timeline.marks.map(({ at, tag }) => `${tag} ${at}`)).toEqual(['goal 2200', 'card 2300', 'goal 2600']);
    expect(result.tags.goal.deliveryAge.count).toBeGreaterThanOrEqual(12);
    expect(result.tags.goal.deliveryAge.count).toBeLessThanOrEqual(28);
    const joinsAfter = ({ ts }) => connectedAt.filter((at) => at > ts).length;
    expect(joinsAfter(events[2])).toBeGreaterThanOrEqual(8);
    expect(joinsAfter(events[6])).toBeGreaterThanOrEqual(4);
  });

  test('is given to a send function', async ({ serve, expect }) => {
    const server = await serve();
    const file = join(scratchDir(), 'scenario.ts');
    writeFileSync(
      file,
      `export default { ...${JSON.stringify(server.scenario())}, publish: { at: '2s', rate: '10/s', cues: ${JSON.stringify(cues)},
        send: ({ sequence, sentAt, tag }) =>
          fetch('http://${server.host}/', { method: 'POST', body: JSON.stringify({ seq: sequence, ts: sentAt, tag }) }) } };`,
    );
    const { result } = await runCli(file);
    expect(server.published.flatMap((body) => JSON.parse(body).tag ?? [])).toEqual(['goal', 'card', 'goal']);
    expect(result.tags.card.deliveryAge.count).toBe(20);
  });

  test('that leaves its crowd no time is refused by check', async ({ serve, expect }) => {
    const file = join(scratchDir(), 'scenario.json');
    writeFileSync(file, JSON.stringify((await serve()).scenario({ publish: { cues }, viewers: crowdAfter('900ms') })));
    const { code, output } = await startCli(['check', file]).finished;
    expect([code, output]).toEqual([2, expect.stringContaining('"rush" comes after a goal')]);
  });
});
