import { execFileSync, spawnSync } from 'node:child_process';

/** Its children, their children, and so on. */
export function descendantsOf(pid: number) {
  const rows = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,args='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((row) => row.trim().split(/\s+/));
  const below = (ancestor: number): { pid: number; command: string }[] =>
    rows
      .filter(([, parent]) => Number(parent) === ancestor)
      .flatMap(([id, , ...args]) => [{ pid: Number(id), command: args.join(' ') }, ...below(Number(id))]);
  return below(pid);
}

/** Where nothing reaps orphans, as in a container, one that has exited stays listed. */
export const isRunning = (pid: number) =>
  /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim());
