import { expect, it } from 'vitest';
import { guardMemory } from './memory-guard.ts';

it('stops the run once its processes near the limit, and not before', async () => {
  const uses = [10e6, 50e6, 99e6];
  let end = () => {};
  const problem = await new Promise((stop) => {
    end = guardMemory({ stop }, 100e6, () => uses.shift());
  });
  end();
  expect([uses, problem]).toEqual([[], expect.stringContaining('1 MB of memory left')]);
});
