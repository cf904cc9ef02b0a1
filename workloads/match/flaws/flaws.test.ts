import { expect, test, vi } from 'vitest';
import type { Picture, SyncHost } from '../../../contract/viewer.ts';
import type { GatewayDesign } from '../../../stack-api/workload.ts';
import { match } from '../workload.ts';

const snapshot = { throughSequence: 3, body: new Uint8Array() };

function gatewayWith(flaw: string) {
  const cache = vi.fn(async () => ({ snapshot, fetched: false }));
  const origin = vi.fn(async () => snapshot);
  const sound: GatewayDesign = { snapshots: () => cache, unread: { bytes: 1, ms: 1 } };
  const design = match.flaws[flaw]!.gateway!(sound);
  return { cache, origin, unread: design.unread, source: design.snapshots(origin) };
}

test('no-snapshot-cache sends every request to the origin', async () => {
  const { source, origin } = gatewayWith('no-snapshot-cache');
  expect(await Promise.all([source('t', 0), source('t', 0)])).toEqual(Array(2).fill({ snapshot, fetched: true }));
  expect(origin).toHaveBeenCalledTimes(2);
});

test('stale-snapshot takes whatever the cache has', async () => {
  const { source, cache } = gatewayWith('stale-snapshot');
  await source('t', 9);
  expect(cache).toHaveBeenCalledWith('t', 0);
});

test('unbounded-buffer lifts both bounds', () => {
  expect(gatewayWith('unbounded-buffer').unread).toEqual({ bytes: Infinity, ms: Infinity });
});

/** What each of these topics' viewers are sent of balls 4 to 6 of the first. */
function sentUnder(flaw: string, topics: string[]) {
  const events = [4, 5, 6].map((sequence) => ({
    sequence,
    payload: Buffer.from(JSON.stringify({ sequence, data: { type: 'ball', runs: 0 } })),
  }));
  const sent: string[] = [];
  const sound = { fanOut: (topic, some, audiences) => audiences.send(topic, some) } as GatewayDesign;
  match.flaws[flaw]!.gateway!(sound).fanOut(topics[0]!, events, {
    topics: () => topics,
    send(topic, some) {
      for (const { sequence, data } of some.map(({ payload }) => JSON.parse(String(payload))))
        sent.push(`${topic} ${sequence}:${data.runs}`);
    },
  });
  return sent;
}

test('misroute also sends an event to another topic, if there is one', () => {
  expect(sentUnder('misroute', ['a', 'b', 'c'])).toEqual(['a 4:0', 'a 5:0', 'a 6:0', 'b 5:0']);
  expect(sentUnder('misroute', ['a'])).toEqual(['a 4:0', 'a 5:0', 'a 6:0']);
});

test('corrupt-payload changes a value, and keeps the sequence', () => {
  expect(sentUnder('corrupt-payload', ['a', 'b'])).toEqual(['a 4:0', 'a 5:1', 'a 6:0']);
});

test('fetch-then-subscribe connects after the snapshot, and applies an event across a gap', () => {
  const calls: string[] = [];
  let shown: Picture = { state: 0, digest: '' };
  const host: SyncHost = {
    subscriptions: 1,
    allowsSkips: false,
    initial: shown,
    connect: () => calls.push('connect'),
    fetchSnapshot: () => calls.push('fetch'),
    resync: () => calls.push('resync'),
    show(_, sequence, picture) {
      shown = picture;
      calls.push(`show ${sequence} ${picture.digest}`);
    },
    sequence: () => Number.NaN,
    picture: () => shown,
  };
  const sync = match.flaws['fetch-then-subscribe']!.sync!(host);
  sync.begin(0);
  sync.snapshot(0, { sequence: 3, picture: { state: 0, digest: 'abc' } });
  sync.subscribed(0, 4);
  const applyTo = (picture: Picture) => ({ ...picture, digest: `${picture.digest}e` });
  sync.event(0, { sequence: 5, sentAt: 0, isCorrection: false, applyTo });
  expect(calls).toEqual(['fetch', 'show 3 abc', 'connect', 'show 5 abce']);
});
