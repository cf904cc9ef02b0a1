import { afterAll } from 'vitest';
import { Supervisor } from '../../runner/processes/supervisor.ts';
import { PortClaims } from '../../stack/processes/ports.ts';
import { prepareRedis } from '../../stack/processes/redis-server.ts';

/** A real Redis that goes when the test file ends. */
export async function startTestRedis() {
  const [supervisor, ports] = [new Supervisor(), new PortClaims()];
  afterAll(() => supervisor.close().then(() => ports.release()));
  const redis = await prepareRedis({ supervisor, ports, logDir: supervisor.scratchDir(), onCrash() {} });
  await redis.server.start();
  return redis;
}
