import { afterEach, expect, it, vi } from 'vitest';
import { DecodeCache } from './decode-cache.ts';

afterEach(() => vi.useRealTimers());

function openCache(viewers: number) {
  vi.useFakeTimers({ toFake: ['performance'] });
  const decode = vi.fn((bytes: Buffer, start: number, end: number) => bytes.toString('utf8', start, end));
  const cache = new DecodeCache({ decode }, viewers);
  function read(viewer: number, from: number, to: number) {
    for (let sequence = from; sequence < to; sequence++) {
      const text = `{"seq":${sequence}}`;
      expect(cache.get(Buffer.from(` ${text} `), 1, 1 + text.length, undefined, viewer)).toBe(text);
    }
  }
  return { decode, read };
}

it.each([3, 20])('decodes a fast feed once for %i viewers that each read many messages at a time', (viewers) => {
  const { decode, read } = openCache(viewers);
  for (const from of [0, 300]) for (let viewer = 0; viewer < viewers; viewer++) read(viewer, from, from + 300);
  // A small topic begins to remember at its second message.
  expect(decode.mock.calls.length).toBeLessThanOrEqual(601);
});

it('forgets a fast feed after a while', () => {
  const { decode, read } = openCache(20);
  read(0, 0, 100);
  vi.advanceTimersByTime(6000);
  read(0, 100, 101);
  read(1, 0, 1);
  expect(decode).toHaveBeenCalledTimes(102);
});
