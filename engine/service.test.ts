import { jetstreamManager } from '@nats-io/jetstream';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { startTestNats } from '../stack/processes/nats.fixture.ts';
import type { ServiceHost } from '../stack-api/service.ts';
import { partitionOf } from '../workloads/counter/clicks.ts';
import { intake } from '../workloads/counter/intake.ts';
import { eventually, sums, watch } from './engine.fixture.ts';
import { startService } from './service.ts';

const nats = await startTestNats();
afterAll(() => nats.close());

async function serve(start = async (_host) => {}, more = {}) {
  const reports = [];
  let host: ServiceHost | undefined;
  const options = {
    host: '127.0.0.1',
    port: 0,
    natsUrls: [nats.url],
    replicas: 1,
    report: (report) => reports.push(report),
    ...more,
  };
  const service = await startService(options, (given) => {
    host = given;
    return start(given);
  });
  onTestFinished(() => service.close());
  return { ...service, host, reports };
}

test('a consumer resumes with no gap after its service and NATS have been away, and holds back no other', async () => {
  const log = await (await serve()).host.log('resumed');
  const append = (value) => eventually(() => log.append(value, `id-${value}`));
  const follow = (name, seen) =>
    serve(async (host) =>
      (await host.log('resumed')).consume(name, (entries) => void seen.push(...entries.map(({ value }) => value))),
    );
  const [steady, before, after] = [[], [], []];
  await follow('steady', steady);
  const first = await follow('stopped', before);
  for (const value of [1, 2, 3]) await append(value);
  await eventually(() => expect(before).toEqual([1, 2, 3]));
  await first.close();
  await append(4);
  await nats.stop();
  await nats.start();
  await append(5);
  await eventually(() => expect(steady).toEqual([1, 2, 3, 4, 5]));

  await follow('stopped', after);
  expect(after.slice(-2)).toEqual([4, 5]);
  expect(after).toEqual([1, 2, 3, 4, 5].slice(-after.length));
});

test('an append is a repeat only if the log holds the first', async () => {
  const log = await (await serve()).host.log('forgetful');
  await log.append(1, 'one');
  expect(await log.append(1, 'one')).toEqual({ position: 1, isRepeat: true });
  await (await jetstreamManager((await watch(nats.url, 'unused')).nats)).streams.deleteMessage('LOG-forgetful', 1);
  await expect(log.append(1, 'one')).rejects.toMatchObject({ status: 503 });
});

test('a batch that throws comes again, and a replay reads a long log in order', async () => {
  const log = await (await serve()).host.log('long');
  await Promise.all(Array.from({ length: 2500 }, (_, value) => log.append(value)));
  const positions = [];
  let failures = 1;
  await log.consume('reader', (entries) => {
    if (failures-- > 0) throw new Error('not yet');
    positions.push(...entries.map(({ position }) => position));
  });
  expect(positions).toEqual(Array.from({ length: 2500 }, (_, index) => index + 1));
  const tail = [];
  expect(await log.replay(2498, (entries) => void tail.push(...entries))).toBe(2500);
  expect(tail.map(({ position }) => position)).toEqual([2499, 2500]);
});

test('the store and the topics outlive their service, and a latest-only catch-up has the newest event alone', async () => {
  const first = await serve();
  const topics = await first.host.openTopics(sums);
  for (const add of [1, 2, 3]) await topics.submit('kept', { id: `${add}`, sentAt: 0, data: { add } });
  for (const value of ['old', 'new']) await (await first.host.store()).put('key', value);
  await first.close();

  const { host } = await serve(undefined, { latestOnly: true });
  const [store, again] = [await host.store(), await host.openTopics(sums)];
  expect([await store.get('key'), await store.get('other'), again.state('kept')]).toEqual(['new', undefined, 6]);
  const gateway = (await watch(nats.url, 'kept')).nats;
  const { kept } = (await gateway.request('catch-up', '{"kept":0}', { timeout: 60_000 })).json();
  expect(kept.events.map((text) => JSON.parse(text).sequence)).toEqual([3]);
});

test('a bad batch of clicks gets a 4xx that names the field, and neither it nor a repeat is logged', async () => {
  const neighbour = [...'abcdefghijklmnop'].find((link) => partitionOf(link) === partitionOf('home'));
  const { port, reports, close } = await serve((host) => intake(host, { topics: ['home', neighbour] }));
  const good = { id: 'a', link: 'home', users: [1, 2] };
  async function post(body) {
    const response = await fetch(`http://127.0.0.1:${port}/v1/clicks`, {
      method: 'POST',
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
    return { status: response.status, ...(await response.json()) };
  }
  for (const [body, status, field] of [
    ['{', 400, 'body'],
    [{ ...good, users: Array(101).fill(1) }, 422, 'users'],
    [{ ...good, users: [1, -1] }, 422, 'users.1'],
    [{ ...good, link: 'a.b' }, 422, 'link'],
    [{ ...good, link: 'unknown' }, 404, 'link'],
    [{ ...good, extra: 1 }, 422, 'extra'],
  ])
    expect(await post(body)).toMatchObject({ status, field });
  expect(await post(good)).toMatchObject({ status: 200, position: 1, isRepeat: false });
  expect(await post(good)).toMatchObject({ status: 200, position: 1, isRepeat: true });
  expect(await post({ ...good, link: neighbour })).toMatchObject({ status: 200, position: 2, isRepeat: false });
  await close();
  expect(reports.reduce((sum, { inputs }) => sum + inputs, 0)).toBe(4);
});
