import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import { expect, onTestFinished, test } from 'vitest';
import { Supervisor } from '../runner/processes/supervisor.ts';
import { startTestNats } from '../stack/processes/nats.fixture.ts';
import { prepareNats } from '../stack/processes/nats-servers.ts';
import { PortClaims } from '../stack/processes/ports.ts';
import { eventually, startScoring, watch } from './engine.fixture.ts';

const adding = (add: number) => ({ id: `id-${add}`, data: { add } });

async function startServer() {
  const server = await startTestNats();
  onTestFinished(() => server.close());
  return server;
}

async function startCluster() {
  const supervisor = new Supervisor();
  const ports = new PortClaims();
  const logDir = supervisor.scratchDir();
  const cluster = await prepareNats({ supervisor, ports, count: 3, logDir, onCrash: console.error });
  onTestFinished(async () => {
    await Promise.all(cluster.servers.map((server) => server.close('SIGKILL')));
    await supervisor.close();
    ports.release();
  });
  await Promise.all(cluster.servers.map((server) => server.start()));
  return cluster;
}

/** Writes to the stream behind the engine's back, with none of its guards. */
async function plant(natsUrl: string, sequence: number, add: number) {
  const { nats } = await watch(natsUrl, 'unused');
  const event = { type: 'event', topic: 't', sequence, sentAt: 0, data: { add } };
  await jetstream(nats).publish('log.t', JSON.stringify({ id: `id-${add}`, event }));
}

test('an append that timed out and landed later is announced unprompted, and its retry is not logged again', async () => {
  const server = await startServer();
  const engine = await startScoring([server.url], 't');
  await engine.retryUntilDone(adding(1));
  server.pause();
  expect(await engine.post(adding(2))).toMatchObject({ status: 503, body: { field: 'log' } });
  server.resume();

  await eventually(async () => expect(await engine.snapshot()).toMatchObject({ throughSequence: 2, state: 3 }));
  expect(await engine.retryUntilDone(adding(4))).toBe(3);
  expect(await engine.retryUntilDone(adding(2))).toBe(2);
  expect((await engine.events()).map((event) => event.data)).toEqual([{ add: 1 }, { add: 2 }, { add: 4 }]);
});

test('answers 503 while NATS is dead, and carries on where it was when NATS is back', async () => {
  const server = await startServer();
  const engine = await startScoring([server.url], 't');
  await engine.retryUntilDone(adding(1));
  await server.stop('SIGTERM');
  expect((await engine.post(adding(2))).status).toBe(503);
  expect((await engine.post(adding(1))).body).toEqual({ sequence: 1 });
  await server.start();
  expect(await engine.retryUntilDone(adding(2))).toBe(2);
  expect(await engine.events()).toHaveLength(2);
});

test('waits for NATS to start', async () => {
  const server = await startServer();
  await server.stop();
  const [engine] = await Promise.all([startScoring([server.url], 't'), server.start()]);
  expect(await engine.retryUntilDone(adding(1))).toBe(1);
});

test("finds a dead engine's last append that landed after the rebuild", async () => {
  const server = await startServer();
  const engine = await startScoring([server.url], 't');
  const { live } = await watch(server.url, 't');
  await plant(server.url, 1, 5);
  expect((await engine.post(adding(5))).body).toEqual({ sequence: 1 });
  expect((await engine.post(adding(6))).body).toEqual({ sequence: 2 });
  await eventually(() => expect(live.map((text) => JSON.parse(text).sequence)).toEqual([1, 2]));
  expect(await engine.snapshot()).toMatchObject({ throughSequence: 2, state: 11 });
});

test('two engines on one log never share a sequence or repeat an id', async () => {
  const server = await startServer();
  const engines = [await startScoring([server.url], 't'), await startScoring([server.url], 't')];
  const adds = Array.from({ length: 30 }, (_, at) => at + 1);
  const [first, second] = await Promise.all([
    Promise.all(adds.map((add) => engines[0]!.retryUntilDone(adding(add)))),
    Promise.all(adds.toReversed().map((add) => engines[1]!.retryUntilDone(adding(add)))),
  ]);
  expect(second.toReversed()).toEqual(first);
  const { nats } = await watch(server.url, 't');
  expect((await (await jetstreamManager(nats)).streams.info('EVENTS')).state.messages).toBe(30);
});

test('reads the first of two entries with one sequence, and appends after both', async () => {
  const server = await startServer();
  const before = await startScoring([server.url], 't');
  await before.retryUntilDone(adding(1));
  await plant(server.url, 1, 100);
  expect(await before.retryUntilDone(adding(2))).toBe(2);
  await before.close();

  const after = await startScoring([server.url], 't');
  expect(await after.snapshot()).toMatchObject({ throughSequence: 2, state: 3 });
  expect((await after.events()).map((event) => event.data)).toEqual([{ add: 1 }, { add: 2 }]);
});

test('appends although NATS calls it a duplicate of an entry that the topic does not have', async () => {
  const server = await startServer();
  const engine = await startScoring([server.url], 't');
  const { nats, live } = await watch(server.url, 't');
  await engine.retryUntilDone(adding(1));
  await jetstream(nats).publish('log.elsewhere', '{}', { msgID: 't:2' });
  expect((await engine.post(adding(2))).body).toEqual({ sequence: 2 });
  expect((await engine.post(adding(3))).body).toEqual({ sequence: 3 });
  expect((await engine.events()).map((event) => event.data)).toEqual([{ add: 1 }, { add: 2 }, { add: 3 }]);
  await eventually(() => expect(live).toHaveLength(3));
});

test('does not pass off a log that has lost an entry as whole', async () => {
  const server = await startServer();
  const engine = await startScoring([server.url], 't');
  for (const add of [1, 2, 3]) await engine.retryUntilDone(adding(add));
  const { streams } = await jetstreamManager((await watch(server.url, 't')).nats);
  await streams.deleteMessage('EVENTS', 3);
  expect((await engine.call('/topics/t/events')).body).toMatchObject({ error: expect.stringContaining('2 of 3') });
  await streams.deleteMessage('EVENTS', 1);
  expect((await engine.call('/topics/t/events')).body).toMatchObject({ error: expect.stringContaining('sequence 1') });
});

test("keeps every acknowledged event, once, through the death of a cluster's leader", async () => {
  const { urls, servers } = await startCluster();
  const engine = await startScoring(urls, 't');
  const adds = Array.from({ length: 40 }, (_, at) => at + 1);
  await engine.retryUntilDone(adding(1));
  const { nats } = await watch(urls[0]!, 't');
  const { cluster } = await (await jetstreamManager(nats)).streams.info('EVENTS');
  const leader = servers.find((server) => server.name === cluster?.leader)!;

  let death: Promise<void> | undefined;
  for (const add of adds) {
    if (add === 20) death = leader.stop('SIGKILL');
    expect(await engine.retryUntilDone(adding(add))).toBe(add);
  }
  await death;
  expect((await engine.events()).map((event) => event.data)).toEqual(adds.map((add) => ({ add })));
});
