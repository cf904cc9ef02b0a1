import { type ChildProcess, spawn } from 'node:child_process';
import type { Socket } from 'node:net';

/**
 * Reads `+pid`, `-pid` and `/folder` lines until its input ends, which the kernel sees to however the writer dies.
 * `>pid` and `<pid` name a family: the processes of that session, or without /proc that group, and all below them.
 * It is a shell script, because a shell starts in a millisecond and holds almost no memory. SIGKILL also ends a stopped process.
 * The second `rm` is for a file that a dying process was still writing.
 */
const SCRIPT = `
trap '' HUP INT TERM
pids=' '
families=' '
while IFS= read -r line; do
  case $line in
    +*) pids="$pids\${line#+} " ;;
    -*) pid=\${line#-}; pids="\${pids%% $pid *} \${pids#* $pid }" ;;
    '>'*) families="$families\${line#?} " ;;
    '<'*) pid=\${line#?}; families="\${families%% $pid *} \${families#* $pid }" ;;
    /*) set -- "$@" "$line" ;;
  esac
done
list() {
  if [ -r /proc/self/stat ]; then cat /proc/[0-9]*/stat | sed 's/ (.*) . / /' | cut -d ' ' -f 1,2,4
  else ps -A -o pid= -o ppid= -o pgid=; fi
}
[ "$families" = ' ' ] || kill -s KILL $(list | awk -v families="$families" '
  { parent[$1] = $2; family[$1] = $3 }
  END {
    for (pid in parent) {
      steps = 0
      for (above = pid; (above in parent) && steps++ < 1000; above = parent[above])
        if (index(families, " " family[above] " ")) { print pid; break }
    }
  }')
for pid in $pids $families; do kill -s KILL -- "-$pid"; done
rm -rf -- "$@" || { sleep 1; rm -rf -- "$@"; }
`;

/** A process outside this one's group, which kills process groups and removes folders once this one is gone. */
export class Cleaner {
  readonly #shell: ChildProcess;
  readonly #input: Socket;
  readonly #ended: Promise<void>;

  constructor() {
    this.#shell = spawn('/bin/sh', ['-c', SCRIPT, 'grandstand-cleaner'], {
      cwd: '/',
      env: { PATH: `/usr/bin:/bin:${process.env.PATH ?? ''}` },
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    this.#ended = new Promise((resolve) => this.#shell.once('exit', () => resolve()).once('error', () => resolve()));
    this.#input = this.#shell.stdin as Socket;
    // If someone kills the cleaner, the run goes on and an orderly close still cleans up.
    this.#input.on('error', () => {});
    this.#input.unref();
    this.#shell.unref();
  }

  watchGroup(leaderPid: number): void {
    this.#input.write(`+${leaderPid}\n`);
  }

  /** Call this when the leader has exited, since its id may then be given to an unrelated process. */
  forgetGroup(leaderPid: number): void {
    this.#input.write(`-${leaderPid}\n`);
  }

  watchFamily(leaderPid: number): void {
    this.#input.write(`>${leaderPid}\n`);
  }

  forgetFamily(leaderPid: number): void {
    this.#input.write(`<${leaderPid}\n`);
  }

  watchFolder(absolutePath: string): void {
    // Cut at a line break, the path would name some other folder.
    if (absolutePath.includes('\n')) throw new Error('The path of the temporary folder must not hold a line break.');
    this.#input.write(`${absolutePath}\n`);
  }

  close(): Promise<void> {
    this.#shell.ref();
    this.#input.end();
    return this.#ended;
  }
}
