import net from 'node:net';
import { expect, test } from 'vitest';
import { StartError } from '../../contract/errors.ts';
import { claimPort, listen } from '../protocols/servers.fixture.ts';
import { open } from './publisher.fixture.ts';

test.each([
  ['http', 'http'],
  ['websocket', 'ws'],
  ['nats', 'nats'],
  ['nats', 'ws'],
  ['mqtt', 'mqtt'],
  ['mqtt', 'ws'],
] as const)('%s on %s:// says where it could not connect, and quotes no secret', async (protocol, scheme) => {
  const address = `127.0.0.1:${await claimPort()}`;
  const error = await open(protocol, `${scheme}://me:secret@${address}/secret?key=secret`).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(StartError);
  expect(error.message).toBe(`Cannot publish to ${scheme}://${address}: ECONNREFUSED.`);
});

test.each([
  ['http', 'https'],
  ['websocket', 'ws'],
  ['nats', 'nats'],
  ['nats', 'ws'],
  ['mqtt', 'mqtt'],
  ['mqtt', 'ws'],
] as const)('%s on %s:// gives up on a server that accepts and says nothing', async (protocol, scheme) => {
  const url = `${scheme}://${await listen(net.createServer())}`;
  await expect(open(protocol, url, { timeoutMs: 100 })).rejects.toThrow(StartError);
});
