import { randomBytes, randomUUID } from 'node:crypto';
import { connect } from '@nats-io/transport-node';
import { afterAll, expect, it, vi } from 'vitest';
import { startTestNats } from '../../stack/processes/nats.fixture.ts';
import { NumberedLine } from './numbered-line.ts';

const server = await startTestNats();
afterAll(() => server.close());
const until = (check: () => void) => vi.waitFor(check, { timeout: 60_000 });

async function openEnd(sendsOn: string, listensOn: string, speaksFirst: boolean) {
  const nats = await connect({ servers: server.url, reconnect: false });
  const heard: unknown[] = [];
  const { promise: ended, resolve: onEnd } = deferred();
  const line = new NumberedLine(nats, { sendsOn, listensOn, speaksFirst, onEnd, onMessage: (one) => heard.push(one) });
  await nats.flush();
  return { nats, line, heard, ended };
}

function deferred() {
  let resolve!: (trouble?: string) => void;
  const promise = new Promise((done) => {
    resolve = done;
  });
  return { promise, resolve };
}

/** The caller's frames pass through a relay, which may drop some. */
async function openLine(passes = (_frame: Uint8Array) => true) {
  const [toRelay, down, up] = [randomUUID(), randomUUID(), randomUUID()];
  const relay = await connect({ servers: server.url, reconnect: false });
  const frames: number[] = [];
  relay.subscribe(toRelay, {
    callback(_error, { data }) {
      frames.push(data.length);
      if (passes(data)) relay.publish(down, data);
    },
  });
  await relay.flush();
  const callee = await openEnd(up, down, false);
  return { callee, caller: await openEnd(toRelay, up, true), frames };
}

it('carries NaN, Infinity and more than the payload limit, in order, and a shared plan once', async () => {
  const { caller, callee, frames } = await openLine();
  const plan = { tokens: randomBytes(1_500_000).toString('hex') };
  const sent = [{ atMs: NaN }, { plan, worker: 0 }, { plan, worker: 1 }, { throughMs: Infinity, tag: undefined }];
  for (const message of sent) caller.line.send(message);
  caller.line.hangUp();
  expect(await callee.ended).toBeUndefined();
  expect(callee.heard).toStrictEqual(sent);
  expect(frames.filter((bytes) => bytes > 100)).toHaveLength(3);
});

it('ends at both ends when a message is lost, even the last, and hands on nothing after it', async () => {
  const { caller, callee } = await openLine((frame) => !Buffer.from(frame).includes('second'));
  caller.line.send('first');
  await until(() => expect(callee.heard).toEqual(['first']));
  caller.line.send('second');
  expect(await Promise.all([caller.ended, callee.ended])).toEqual(Array(2).fill('a message was lost in NATS'));
  expect(callee.heard).toEqual(['first']);
});

it('ends when the other end leaves NATS', async () => {
  const { caller, callee } = await openLine();
  await caller.nats.close();
  expect(await callee.ended).toBe('it is no longer connected to NATS');
  expect(await caller.ended).toBe('the connection to NATS was lost');
});

it('ends when the other end is connected and silent', async ({ onTestFinished }) => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const { caller } = await openLine(() => false);
  vi.advanceTimersByTime(16_000);
  expect(await caller.ended).toBe('nothing came for 15 s');
});
