import { expect, it } from 'vitest';
import { stateDoubt } from '../../reports/doubts.ts';
import { guardMemory } from './memory-guard.ts';

it('stops the run once its processes near the limit, and not before', async () => {
  const uses = [10e6, 50e6, 99e6];
  let end = () => {};
  const doubt = await new Promise((stop) => {
    end = guardMemory(stop, 100e6, () => uses.shift());
  });
  end();
  expect([uses, stateDoubt(doubt).text]).toEqual([[], expect.stringContaining('1 MB of memory left')]);
});

it("stops the run once its container nears the limit, by that limit's own reserve", async () => {
  const rooms = [4e6, 2e6, 1e6].map((leftBytes) => [{ limitBytes: 30e6, leftBytes }]);
  let end = () => {};
  const doubt = await new Promise((stop) => {
    end = guardMemory(
      stop,
      100e6,
      () => 0,
      () => rooms.shift(),
    );
  });
  end();
  expect([rooms, stateDoubt(doubt).text]).toEqual([[], expect.stringContaining('1 MB of memory left')]);
});
