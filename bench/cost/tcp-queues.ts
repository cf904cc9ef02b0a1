import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

export interface TcpQueues {
  readonly connections: number;
  /** Written by the server and not yet read by the client. */
  readonly unreadBytes: number;
}

/** The kernel's view of the connections to these ports, which owes nothing to what a client says of itself. */
export async function tcpQueuesOf(ports: readonly number[]): Promise<TcpQueues> {
  const filter = ports.flatMap((port) => [`sport = :${port}`, `dport = :${port}`]).join(' or ');
  const { stdout } = await promisify(execFile)('ss', ['-Htn', 'state', 'established', `( ${filter} )`], {
    maxBuffer: 2 ** 28,
  });
  let connections = 0;
  let unreadBytes = 0;
  for (const [, received, unacknowledged, localPort] of stdout.matchAll(/^(\d+)\s+(\d+)\s+\S+:(\d+)/gm)) {
    const isServerEnd = ports.includes(Number(localPort));
    if (isServerEnd) connections++;
    unreadBytes += Number(isServerEnd ? unacknowledged : received);
  }
  return { connections, unreadBytes };
}
