import { once } from 'node:events';
import { connect } from 'node:net';
import { fileURLToPath } from 'node:url';
import { afterAll, vi } from 'vitest';
import { Supervisor } from '../../runner/processes/supervisor.ts';
import { PortClaims } from '../../stack/processes/ports.ts';

export const exampleFile = (name: string) =>
  fileURLToPath(new URL(`../../scenarios/examples/${name}`, import.meta.url));

/** For a server that all the tests of a file share. */
export function sharedServer() {
  const supervisor = new Supervisor();
  const ports = new PortClaims();
  afterAll(async () => {
    await supervisor.close();
    ports.release();
  });
  return {
    dir: supervisor.scratchDir(),
    claimPort: () => ports.claim(),
    /** Resolves once the port takes connections. */
    async start(port: number, [command, ...args]: string[], env = {}) {
      const child = supervisor.spawn(command, args, { env: { ...process.env, ...env } });
      let log = '';
      for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (log += data));
      const tryPort = async () => {
        const socket = connect(port, '127.0.0.1');
        await once(socket, 'connect').catch(() => Promise.reject(new Error(`${command} did not start: ${log}`)));
        socket.destroy();
      };
      await vi.waitFor(tryPort, { timeout: 90_000, interval: 100 });
    },
  };
}
