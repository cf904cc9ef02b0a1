import { setImmediate as nextTurn } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { jetstreamManager } from '@nats-io/jetstream';
import { expect, onTestFinished, test } from 'vitest';
import { startTestNats } from '../stack/processes/nats.fixture.ts';
import { type CatchUpReply, SUBJECTS } from '../stack-api/wire.ts';
import { ball, correction, eventsOf } from '../workloads/match/balls.fixture.ts';
import { match } from '../workloads/match/workload.ts';
import { eventually, startScoring, watch } from './engine.fixture.ts';

/** Room for a few events, so that a short log is already longer than the engine's memory. */
const memoryLimits = { ids: 4, eventBytes: 2000 };

async function startServer() {
  const server = await startTestNats();
  onTestFinished(() => server.close());
  return server.url;
}

async function heapBytes(): Promise<number> {
  setFlagsFromString('--expose-gc');
  await nextTurn();
  runInNewContext('gc')();
  return process.memoryUsage().heapUsed;
}

test('holds a small part of what it has logged, before a restart and after', async () => {
  const url = await startServer();
  const rules = {
    admit: (input) => input,
    advance: (count) => count + 1,
    fold: (all, count = 0) => count + all.length,
  };
  const before = await startScoring([url], 't', { rules, memoryLimits });
  const post = (at: number) => before.retryUntilDone({ id: `id-${at}`, data: `${at}`.padEnd(200_000, 'x') });
  await post(0);
  const startBytes = await heapBytes();
  for (let at = 1; at < 150; at++) await post(at);
  const after = await startScoring([url], 't', { rules, memoryLimits });
  expect(await after.snapshot()).toMatchObject({ throughSequence: 150, state: 150 });
  // Each of the two engines has seen 30 MB.
  expect((await heapBytes()) - startBytes).toBeLessThan(15e6);
});

test('catches a gateway up from the log, with the bytes that were announced', async () => {
  const url = await startServer();
  const engine = await startScoring([url], 't', { memoryLimits });
  const { nats, live } = await watch(url, 't');
  for (let add = 0; add < 120; add++) await engine.post({ id: `id-${add}`, data: { add } }, add % 3 ? 'other' : 't');
  await eventually(() => expect(live).toHaveLength(40));

  for (const have of [0, 17]) {
    const events: string[] = [];
    await eventually(async () => {
      const reply = await nats.request(SUBJECTS.catchUp, `{"t":${have + events.length}}`);
      events.push(...reply.json<CatchUpReply>().t!.events);
      expect(have + events.length).toBe(40);
    });
    expect(events).toEqual(live.slice(have));
  }
});

test("knows the newest ids, and a quiet topic's last one however old", async () => {
  const engine = await startScoring([await startServer()], 'busy', { memoryLimits });
  const adding = (add: number) => ({ id: `id-${add}`, data: { add } });
  await engine.post(adding(1), 'quiet');
  for (let add = 1; add <= 20; add++) await engine.retryUntilDone(adding(add));
  for (let add = 17; add <= 20; add++) expect(await engine.retryUntilDone(adding(add))).toBe(add);
  expect((await engine.post(adding(1), 'quiet')).body).toEqual({ sequence: 1 });
  expect((await engine.post({ ...adding(1), data: { add: 2 } }, 'quiet')).status).toBe(409);
});

test('corrects a ball that only the log still holds, and rebuilds that match over several pages', async () => {
  const url = await startServer();
  const options = { rules: match.rules, memoryLimits };
  const before = await startScoring([url], 't', options);
  const history = await eventsOf({ count: 270 });
  history.splice(260, 0, correction(1, { ...history[0], runs: 5, extras: undefined, wickets: [] }));
  for (const [at, data] of history.entries()) await before.retryUntilDone({ id: `id-${at}`, data });
  const expected = { topic: 't', throughSequence: 271, state: match.rules.fold(history) };
  expect(await before.snapshot()).toEqual(expected);
  await before.close();
  expect(before.reports).toEqual([]);
  expect(await (await startScoring([url], 't', options)).snapshot()).toEqual(expected);
});

test('refuses a correction, and logs nothing, if the log has lost part of the history', async () => {
  const url = await startServer();
  const engine = await startScoring([url], 't', { rules: match.rules, memoryLimits: { ids: 4, eventBytes: 1 } });
  for (const at of [1, 2, 3, 4, 5]) await engine.retryUntilDone({ id: `id-${at}`, data: ball(at) });
  await (await jetstreamManager((await watch(url, 't')).nats)).streams.deleteMessage('EVENTS', 2);
  expect((await engine.post({ id: 'fix', data: correction(1, ball(1, { runs: 4 })) })).status).toBe(503);
  expect((await engine.snapshot()).throughSequence).toBe(5);
});
