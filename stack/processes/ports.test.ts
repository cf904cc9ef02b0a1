import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, test } from 'vitest';
import { LOOPBACK, PortClaims } from './ports.ts';

test('passes over a port that another run has claimed, though nothing listens, and one that is in use', async () => {
  const other = new PortClaims();
  const claimed = await other.claim();
  const server = createServer().listen(0, LOOPBACK);
  await once(server, 'listening');
  const draws = [claimed, server.address().port];
  let next = 20_000;
  const ports = new PortClaims(() => draws.shift() ?? next++);
  expect(await ports.claim()).toBe(next - 1);
  expect(claimed).toBeLessThan(32_768);
  server.close();
  ports.release();
  other.release();
});
