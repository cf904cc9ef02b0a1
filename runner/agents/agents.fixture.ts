import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TestContext } from 'vitest';
import { findNatsServer } from '../../stack/processes/nats-binary.ts';
import { scratchDir, startCli } from '../end-to-end/cli.fixture.ts';

/** A nats-server for one test, so that its agents meet no other test's controller. */
export async function startControlNats({ onTestFinished }: TestContext, config = '') {
  const file = join(scratchDir(), 'nats.conf');
  writeFileSync(file, `listen: "127.0.0.1:-1"\n${config}`);
  const server = spawn((await findNatsServer()).path, ['-c', file], { stdio: ['ignore', 'ignore', 'pipe'] });
  onTestFinished(() => void server.kill('SIGKILL'));
  let log = '';
  server.stderr.setEncoding('utf8').on('data', (text) => {
    log += text;
  });
  const ended = once(server, 'close').then(() => new Error(log));
  while (!log.includes('Server is ready')) {
    const heard = await Promise.race([once(server.stderr, 'data'), ended]);
    if (heard instanceof Error) throw heard;
  }
  const address = /client connections on (\S+)/.exec(log)![1]!;
  return { address, url: `nats://${address}`, log: () => log, kill: () => server.kill('SIGKILL') };
}

/** It is ended with its test. */
export function startAgent({ onTestFinished }: TestContext, url: string, args: string[] = [], env = {}) {
  const agent = startCli(['agent', '--nats', url, ...args], { env });
  onTestFinished(() => void agent.child.kill('SIGKILL'));
  return agent;
}

/** An environment in which Node's wall and monotonic clocks are ahead by this much, for a process and its children. */
export function clocksAhead(wallMs: number, monotonicMs: number) {
  const code = `const { now } = Date, { bigint } = process.hrtime;
    Date.now = () => now() + ${wallMs};
    process.hrtime.bigint = () => bigint() + ${monotonicMs}n * 1000000n;`;
  return { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(code)}` };
}
