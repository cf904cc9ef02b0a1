import { ComponentLog } from '../../runner/components/component-log.ts';
import { ComponentProcess } from '../../runner/components/component-process.ts';
import { aptPackage } from './apt-package.ts';
import type { NatsOptions } from './nats-servers.ts';
import { LOOPBACK, untilAnswering } from './ports.ts';
import { defaultSearch, environmentFor, findProgram, type Program, type ProgramSearch } from './program-binary.ts';

/** `ZADD GT` came with 6.2. */
export const REDIS_SERVER: Program = { name: 'redis-server', homebrewFormula: 'redis', oldest: { major: 6, minor: 2 } };

/** Debian's server is a link to a program of `redis-tools`, which acts as the server when it is run by that name. */
const REDIS_SOURCES = aptPackage({
  program: REDIS_SERVER.name,
  packages: ['redis-tools', 'libjemalloc2', 'liblzf1', 'libatomic1'],
  file: 'redis-check-rdb',
});

/** A Redis that saves nothing, so that a kill loses all it held. It has its port, but is not yet started. */
export async function prepareRedis(
  { supervisor, ports, logDir, onCrash }: Omit<NatsOptions, 'count'>,
  search: ProgramSearch = defaultSearch(REDIS_SOURCES),
): Promise<{ url: string; server: ComponentProcess; version: string }> {
  const { path, version } = await findProgram(REDIS_SERVER, search);
  const port = await ports.claim();
  const args = ['--bind', LOOPBACK, '--port', `${port}`, '--save', '', '--appendonly', 'no'];
  const place = { cwd: supervisor.scratchDir(), env: environmentFor(path) };
  const server = new ComponentProcess({
    name: 'redis',
    log: ComponentLog.in(logDir, 'redis'),
    onCrash,
    spawn: (logFd) => supervisor.spawn(path, args, { ...place, stdio: ['ignore', logFd, logFd] }),
    ready: (_child, givenUp) => untilAnswering(port, givenUp, 'PING\r\n'),
  });
  return { url: `redis://${LOOPBACK}:${port}`, server, version };
}
