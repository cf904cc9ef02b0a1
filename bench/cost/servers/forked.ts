import type { ChildProcess } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { LOOPBACK } from '../../../stack/processes/ports.ts';
import type { Order, ProcessSettings } from './orders.ts';
import type { Server, ServerContext, ServerCounts } from './server.ts';

/** `connect` slows sharply beyond this many connections to one port, which would be charged to the client. */
const MOST_PER_PORT = 13_000;

function answerOf(child: ChildProcess, order?: Order): Promise<ServerCounts> {
  return new Promise((resolve, reject) => {
    const fail = (): void => reject(new Error('its server exited'));
    child.once('exit', fail).once('message', (counts: ServerCounts) => {
      child.off('exit', fail);
      resolve(counts);
    });
    if (order) child.send(order, (error) => error && fail());
  });
}

/** Runs as many copies of one of the `*-process.ts` servers as the crowd needs. */
export async function startForked(file: string, path: string, context: ServerContext): Promise<Server> {
  const { cell, supervisor, certificates } = context;
  const length = Math.ceil(cell.viewers / MOST_PER_PORT);
  const ports = await Promise.all(Array.from({ length }, () => context.ports.claim()));
  const jiti = fileURLToPath(new URL('../../../node_modules/.bin/jiti', import.meta.url));
  const children = ports.map((port) => {
    const settings: ProcessSettings = { cell, port, certificates };
    const args = [jiti, fileURLToPath(new URL(file, import.meta.url)), JSON.stringify(settings)];
    return supervisor.spawn(process.execPath, args, { stdio: ['ignore', 'ignore', 'inherit', 'ipc'] });
  });
  const tell = (order?: Order): Promise<ServerCounts[]> => Promise.all(children.map((child) => answerOf(child, order)));
  await tell();
  const urls = (scheme: string, rest: string): string[] =>
    ports.map((port) => `${scheme}${cell.tls ? 's' : ''}://${LOOPBACK}:${port}${rest}`);
  return {
    pids: children.flatMap(({ pid }) => pid ?? []),
    ports,
    urls: urls(['sse', 'long-poll'].includes(cell.protocol) ? 'http' : 'ws', path),
    snapshotUrls: urls('http', '/snapshot'),
    async counts() {
      const all = await tell({ type: 'counts' });
      const sum = (key: keyof ServerCounts): number => all.reduce((total, counts) => total + (counts[key] ?? 0), 0);
      return { opened: sum('opened'), snapshots: sum('snapshots'), sent: sum('sent'), published: sum('published') };
    },
    broadcast: (seq, ts) => tell({ type: 'broadcast', seq, ts }),
    dropAll: () => tell({ type: 'dropAll' }),
  };
}
