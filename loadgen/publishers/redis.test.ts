import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { until } from '../protocols/host.fixture.ts';
import { claimPort, makeCertificate } from '../protocols/servers.fixture.ts';
import { ACCEPTED, open } from './publisher.fixture.ts';

async function startRedis(port: number, more: string[] = []) {
  const user = ['--user', 'fan', 'on', '>p@ss', 'resetchannels', '&final', '+publish'];
  const settings = ['--port', `${port}`, '--bind', '127.0.0.1', '--save', '', '--requirepass', 'main', ...user];
  const child = spawn('redis-server', [...settings, ...more], { stdio: ['ignore', 'pipe', 'ignore'] });
  const exited = once(child, 'exit');
  const kill = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  onTestFinished(kill);
  let log = '';
  child.stdout.on('data', (data) => (log += data));
  await until(() => expect(log).toContain('Ready to accept'));
  return { kill, pause: () => child.kill('SIGSTOP') };
}

test('a subscriber gets all that is published, in order, and a refusal is named', async () => {
  const port = await claimPort();
  await startRedis(port);
  const subscriber = new Redis({ port, host: '127.0.0.1', password: 'main', retryStrategy: null });
  onTestFinished(() => subscriber.disconnect());
  const got: string[] = [];
  await subscriber.on('message', (_, body) => got.push(body)).subscribe('final');
  const publisher = await open('redis', `redis://fan:p%40ss@127.0.0.1:${port}`);
  const bodies = Array.from({ length: 50 }, (_, seq) => `{"seq":${seq},"é":1}`);
  expect(await Promise.all(bodies.map((body) => publisher.send('final', body)))).toEqual(bodies.map(() => ACCEPTED));
  await until(() => expect(got).toEqual(bodies));
  expect(await publisher.send('secret', '1')).toEqual({ fate: 'refused', cause: 'NOPERM' });
  expect(await publisher.roundTripMs()).toBeGreaterThan(0);
  await expect(open('redis', `redis://127.0.0.1:${port}`)).rejects.toThrow('NOAUTH');
  await expect(open('redis', `redis://:wrong@127.0.0.1:${port}`)).rejects.toThrow('WRONGPASS');
});

test('a publish in flight at a crash is unknown, and later ones are refused until Redis is back', async () => {
  const port = await claimPort();
  const redis = await startRedis(port);
  const publisher = await open('redis', `redis://127.0.0.1:${port}`, { auth: { password: 'main' } });
  redis.pause();
  const inFlight = publisher.send('final', '1');
  await redis.kill();
  expect(await inFlight).toEqual({ fate: 'unknown', cause: 'connection lost' });
  expect(await publisher.send('final', '2')).toEqual({ fate: 'refused', cause: 'not connected' });
  await startRedis(port);
  await until(async () => expect(await publisher.send('final', '3')).toEqual(ACCEPTED));
});

test('rediss trusts a private authority only when given it', async () => {
  const [port, { keyFile, certFile, cert }] = [await claimPort(), makeCertificate()];
  const tls = ['--tls-port', `${port}`, '--tls-cert-file', certFile, '--tls-key-file', keyFile];
  await startRedis(0, [...tls, '--tls-auth-clients', 'no']);
  const url = `rediss://:main@127.0.0.1:${port}`;
  await expect(open('redis', url)).rejects.toThrow('DEPTH_ZERO_SELF_SIGNED_CERT');
  expect(await (await open('redis', url, { tls: { ca: cert } })).send('final', '1')).toEqual(ACCEPTED);
});
