import { afterAll, beforeAll, expect, test } from 'vitest';
import { startTestNats, type TestNats } from '../stack/processes/nats.fixture.ts';
import { type CatchUpReply, SUBJECTS } from '../stack-api/wire.ts';
import { match } from '../workloads/match/workload.ts';
import { eventually, startScoring, sums, watch } from './engine.fixture.ts';

let server: TestNats;
beforeAll(async () => {
  server = await startTestNats();
});
afterAll(() => server.close());

const upTo = (count: number) => Array.from({ length: count }, (_, at) => at + 1);

test('logs a submission, announces it once and folds it into the snapshot', async () => {
  const engine = await startScoring([server.url], 'one');
  const { nats, live } = await watch(server.url, 'one');
  expect(await engine.snapshot()).toEqual({ topic: 'one', throughSequence: 0, state: 0 });

  const submission = { id: 'a', sentAt: 12.5, data: { add: 4 }, padding: 'é' };
  expect(await engine.post(submission)).toEqual({ status: 200, body: { sequence: 1 } });
  await engine.post(submission);

  const snapshot = await nats.request(SUBJECTS.snapshot('one'));
  expect(snapshot.json()).toEqual({ topic: 'one', throughSequence: 1, state: 4 });
  const text = '{"type":"event","topic":"one","sequence":1,"sentAt":12.5,"data":{"add":4},"padding":"é"}';
  expect(live).toEqual([text]);
  expect(await engine.events()).toEqual([JSON.parse(text)]);
});

test('gives submissions that arrive together dense sequences, and their retries the same ones', async () => {
  const engine = await startScoring([server.url], 'together');
  const sendAll = () => Promise.all(upTo(40).map((add) => engine.retryUntilDone({ id: `id-${add}`, data: { add } })));
  const [first, second] = await Promise.all([sendAll(), sendAll()]);
  expect(second).toEqual(first);
  expect(first.toSorted((a, b) => a - b)).toEqual(upTo(40));
  expect(await engine.snapshot()).toMatchObject({ throughSequence: 40, state: 820 });
});

test('rebuilds interleaved topics and their ids after a restart', async () => {
  const before = await startScoring([server.url], 'even');
  for (const add of upTo(70))
    await before.post({ id: `id-${add}`, data: { add, note: 'x' } }, add % 2 ? 'odd' : 'even');
  await before.close();

  const after = await startScoring([server.url], 'even');
  expect(await after.snapshot()).toMatchObject({ throughSequence: 35, state: 1260 });
  expect((await after.events('odd')).map((event) => event.data)).toEqual(upTo(35).map((n) => ({ add: 2 * n - 1 })));
  expect((await after.post({ id: 'id-4', data: { note: 'x', add: 4 } })).body).toEqual({ sequence: 2 });
  expect(await after.post({ id: 'id-4', data: { add: 5 } })).toMatchObject({ status: 409, body: { field: 'id' } });
  expect((await after.post({ id: 'new', data: { add: 1 } })).body).toEqual({ sequence: 36 });
});

const good = { id: 'a', data: { add: 1 } };
test.each([
  ['broken JSON', 'bad', '{"id":', 400, 'body'],
  ['bytes that are not UTF-8', 'bad', Buffer.from('{"id":"\xff","data":{"add":1}}', 'latin1'), 400, 'body'],
  ['an oversized body', 'bad', JSON.stringify({ ...good, padding: 'x'.repeat(2_000_000) }), 413, 'body'],
  ['a list', 'bad', '[]', 422, 'body'],
  ['no id', 'bad', '{"data":{"add":1}}', 422, 'id'],
  ['no data', 'bad', '{"id":"a"}', 422, 'data'],
  ['a misspelt key', 'bad', JSON.stringify({ ...good, sentat: 1 }), 422, 'sentat'],
  ['data against the rules', 'bad', '{"id":"a","data":{"add":"1"}}', 422, 'data.add'],
  ['a wildcard for a topic', '*', JSON.stringify(good), 400, 'topic'],
])('refuses %s, names the field and logs nothing', async (_, topic, body, status, field) => {
  const engine = await startScoring([server.url], 'bad');
  const answer = await engine.call(`/topics/${topic}/events`, { method: 'POST', body });
  expect(answer).toEqual({ status, body: { field, error: expect.any(String) } });
  expect(await engine.events()).toEqual([]);
});

test('answers health, and tells a wrong path from a wrong method', async () => {
  const engine = await startScoring([server.url], 'paths');
  expect((await engine.call('/health')).status).toBe(200);
  expect((await engine.call('/topics/paths')).status).toBe(404);
  expect((await engine.call('/topics/paths/snapshot', { method: 'POST' })).status).toBe(405);
});

test('rejects when its port is taken', async () => {
  const { port } = await startScoring([server.url], 'port');
  await expect(startScoring([server.url], 'port', { port })).rejects.toThrow('EADDRINUSE');
});

test('catches a gateway up with the bytes that were announced, in replies that NATS can carry', async () => {
  const engine = await startScoring([server.url], 'large');
  const { nats, live } = await watch(server.url, 'large');
  // Quotes double in size each time that they are put in a JSON string.
  for (const add of upTo(4))
    await engine.retryUntilDone({ id: `id-${add}`, data: { add }, padding: '"'.repeat(130_000) });
  const ask = async (request: string) =>
    (await nats.request(SUBJECTS.catchUp, request, { timeout: 30_000 })).json<CatchUpReply>();

  const events: string[] = [];
  while (events.length < 4) {
    const { large } = await ask(`{"large":${events.length}}`);
    expect(large).toMatchObject({ head: 4, events: [expect.any(String)] });
    events.push(...large!.events);
  }
  expect(events).toEqual(live);
  expect(await ask('{"large":4,"quiet":0}')).toEqual({});
  expect(Object.entries(await ask('{"large":null,"__proto__":null}'))).toEqual([
    ['large', { head: 4, events: [] }],
    ['__proto__', { head: 0, events: [] }],
  ]);
});

test('reports an incremental fold that has gone wrong, and adopts the full fold', async () => {
  const engine = await startScoring([server.url], 'drift', { rules: { ...sums, advance: () => -1 } });
  await engine.post({ id: 'a', data: { add: 7 } });
  await eventually(() => expect(engine.reports).toEqual([{ foldDivergences: 1 }]));
  expect((await engine.snapshot()).state).toBe(7);
  const metrics = await (await fetch(`${engine.url}/metrics`)).text();
  expect(metrics).toContain('\ngrandstand_engine_fold_divergences_total 1\n');
  expect(metrics).toContain('\ngrandstand_engine_submissions_total{status="200"} 1\n');
});

test('a design that edits in place changes the log and the snapshot, and tells nobody', async () => {
  const own = await startTestNats();
  try {
    const engine = await startScoring([own.url], 'edit', {
      rules: match.rules,
      design: match.flaws['edit-in-place']!.engine,
    });
    const { nats, live } = await watch(own.url, 'edit');
    const ball = { type: 'ball', innings: 1, team: 'T', over: 0, ball: 1, batter: 'A', nonStriker: 'B', bowler: 'C' };
    await engine.post({ id: 'a', data: { ...ball, runs: 4 } });
    expect((await engine.snapshot()).state).toMatchObject({ innings: [{ runs: 4 }] });

    const data = { type: 'correction', target: 1, ball: { ...ball, runs: 6 }, reason: 'Cleared the rope', scorer: 'S' };
    expect((await engine.post({ id: 'b', data })).body).toEqual({ sequence: 1 });
    const snapshot = await nats.request(SUBJECTS.snapshot('edit'));
    expect(snapshot.json()).toMatchObject({ throughSequence: 1, state: { innings: [{ runs: 6 }] } });
    expect((await engine.events()).map((event) => event.data)).toEqual([data.ball]);
    expect(live).toHaveLength(1);
  } finally {
    await own.close();
  }
});
