import { expect, onTestFinished, test } from 'vitest';
import { eventually } from '../../engine/engine.fixture.ts';
import { Storage } from '../../engine/storage.ts';
import { Supervisor } from '../../runner/processes/supervisor.ts';
import { startTestNats } from './nats.fixture.ts';
import { PortClaims } from './ports.ts';
import { installCommand } from './program-binary.ts';
import { prepareRedis, REDIS_SERVER } from './redis-server.ts';

function site() {
  const supervisor = new Supervisor();
  const ports = new PortClaims();
  onTestFinished(() => supervisor.close().then(() => ports.release()));
  return { supervisor, ports, logDir: supervisor.scratchDir(), onCrash() {} };
}

test('a kill loses all that Redis held, and its client refuses commands until it is back', async () => {
  const { url, server } = await prepareRedis(site());
  const [nats] = await Promise.all([startTestNats(), server.start()]);
  onTestFinished(() => nats.close());
  const storage = await Storage.connect({ natsUrls: [nats.url], replicas: 1, redisUrl: url });
  onTestFinished(() => storage.close());
  const redis = await storage.redis();
  expect(await redis.zadd('board', 'GT', 1, 'player')).toBe(1);
  await server.stop('SIGKILL');
  await expect(redis.zcard('board')).rejects.toThrow();
  await server.start();
  expect(await eventually(() => redis.zcard('board'))).toBe(0);
});

test('where Redis cannot be had, the error gives the command to run', async () => {
  const options = site();
  const search = { folders: [], cacheDir: options.logDir, sources: [], announce() {} };
  await expect(prepareRedis(options, search)).rejects.toThrow(/Install it with: .* install redis/);
  expect(installCommand(REDIS_SERVER, 'darwin')).toBe('brew install redis');
  expect(installCommand(REDIS_SERVER, 'linux')).toBe('sudo apt-get install redis-server');
});
