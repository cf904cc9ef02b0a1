import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { openProcessTable } from '../runner/resources/process-table.ts';
import { descendants } from '../runner/resources/process-tree.ts';

const LOOK_EVERY_MS = 200;
/** Sockets are many, and a server's port outlasts this. */
const SOCKETS_EVERY_LOOKS = 10;
/** A process that was killed as the command exited may take a moment to go. */
const GONE_WITHIN_MS = 2000;
const SOCKET_TABLES = ['tcp', 'tcp6', 'udp', 'udp6'].map((name) => `/proc/net/${name}`).filter(existsSync);

const table = openProcessTable();

/** The inodes of a process's sockets. There are none to see without /proc, or if it has just ended. */
function socketsOf(pid: number): string[] {
  const orNothing = (read: () => string[]): string[] => {
    try {
      return read();
    } catch {
      return [];
    }
  };
  return orNothing(() => readdirSync(`/proc/${pid}/fd`)).flatMap((fd) =>
    orNothing(() => /^socket:\[(\d+)\]$/.exec(readlinkSync(`/proc/${pid}/fd/${fd}`))?.slice(1) ?? []),
  );
}

/** The local ports of those of these sockets that are still open. Another run may have taken a port again since. */
function openPorts(inodes: ReadonlySet<string>): number[] {
  const rows = SOCKET_TABLES.flatMap((file) => readFileSync(file, 'latin1').split('\n'));
  const open = rows.map((row) => row.trim().split(/\s+/)).filter((fields) => inodes.has(fields[9] ?? ''));
  return [...new Set(open.map(([, local = '']) => Number.parseInt(local.split(':')[1] ?? '', 16)))];
}

export interface Leftovers {
  /** How many processes the command was seen to have. */
  readonly seen: number;
  /** Each thing that outlived it, in words. */
  readonly left: readonly string[];
}

/**
 * Follows all that a command starts until it has `exited`, and then finds the processes, ports and files in `tempDir`
 * that it left. It kills those processes, so that they cannot disturb the next run.
 */
export async function leftoversOf(pid: number, exited: Promise<unknown>, tempDir: string): Promise<Leftovers> {
  const startTimes = new Map([[pid, table.status(pid)?.startedAt]]);
  const sockets = new Set<string>();
  const living = (): number[] =>
    [...startTimes].flatMap(([one, startedAt]) => {
      const status = table.status(one);
      return status && !status.isZombie && status.startedAt === startedAt ? one : [];
    });

  let isOver = false;
  const over = exited.finally(() => {
    isOver = true;
  });
  for (let looks = 0; !isOver; looks++) {
    const listing = await table.list();
    for (const member of descendants(living(), listing)) {
      if (!startTimes.has(member)) startTimes.set(member, table.status(member)?.startedAt);
      if (looks % SOCKETS_EVERY_LOOKS === 0) for (const inode of socketsOf(member)) sockets.add(inode);
    }
    await Promise.race([sleep(LOOK_EVERY_MS), over]);
  }

  const deadlineMs = performance.now() + GONE_WITHIN_MS;
  while (await table.list().then(() => living().length > 0 && performance.now() < deadlineMs)) await sleep(50);
  const processes = living();
  const left = [
    ...processes.map((one) => `process ${one}`),
    ...openPorts(sockets).map((port) => `port ${port}`),
    // Node and jiti keep caches there.
    ...readdirSync(tempDir).flatMap((name) => (name.startsWith('grandstand-') ? `folder ${name}` : [])),
  ];
  for (const one of processes) process.kill(one, 'SIGKILL');
  return { seen: startTimes.size, left };
}
