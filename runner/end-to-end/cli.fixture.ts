import { spawn } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll } from 'vitest';
import type { Result } from '../../contract/result.ts';

export const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const root = mkdtempSync(join(tmpdir(), 'cli-test-'));
const children = new Set<ReturnType<typeof spawn>>();

afterAll(() => {
  for (const child of children) child.kill('SIGKILL');
  rmSync(root, { recursive: true, force: true, maxRetries: 3 });
});

/** A new folder that goes when the test file ends. */
export const scratchDir = () => mkdtempSync(join(root, 'dir-'));

interface CliOptions {
  cwd?: string;
  env?: Record<string, string>;
  nodeOptions?: string[];
  /** The arguments of `ulimit` for each, such as `-n 512`. */
  limits?: string[];
  /** Whether it leads a process group, as a shell's job does. */
  ownGroup?: boolean;
}

/** Starts the built command, as a user would. */
export function startCli(args: string[], options: CliOptions = {}) {
  const { nodeOptions = [], limits = [] } = options;
  const script = [...limits.map((limit) => `ulimit ${limit}`), 'exec "$@"'].join(' && ');
  const shell = limits.length > 0 ? ['/bin/sh', '-c', script, 'sh'] : [];
  const [command, ...rest] = [...shell, process.execPath, ...nodeOptions, MAIN, ...args];
  const child = spawn(command, rest, {
    detached: options.ownGroup,
    cwd: options.cwd ?? scratchDir(),
    env: { ...process.env, ...options.env },
  });
  children.add(child);
  let text = '';
  const checks = new Set<() => void>();
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (chunk) => {
      text += chunk;
      for (const check of checks) check();
    });
  }
  const finished = new Promise<{ code: number | null; output: string }>((resolve) =>
    child.on('close', (code) => resolve({ code, output: text })),
  );
  const waitFor = (pattern: RegExp) =>
    new Promise<RegExpExecArray>((resolve, reject) => {
      const check = () => {
        const match = pattern.exec(text);
        if (match) resolve(match);
      };
      checks.add(check);
      check();
      finished.then(() => reject(new Error(`It ended without printing ${pattern}:\n${text}`)));
    });
  return { child, output: () => text, waitFor, finished };
}

/** Starts `grandstand run` on a scenario object, a shipped name or a file. */
export function startRun(scenario: object | string, extraArgs: string[] = [], env: Record<string, string> = {}) {
  const cwd = scratchDir();
  const outDir = join(cwd, 'out');
  if (typeof scenario !== 'string') writeFileSync(join(cwd, 'scenario.json'), JSON.stringify(scenario));
  const name = typeof scenario === 'string' ? scenario : 'scenario.json';
  const cli = startCli(['run', name, '--out', outDir, ...extraArgs], { cwd, env });
  const finished = cli.finished.then((ended) => {
    const file = join(outDir, 'result.json');
    const result: Result = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
    return { ...ended, result, outDir };
  });
  return { ...cli, outDir, finished };
}

export const runCli = (...args: Parameters<typeof startRun>) => startRun(...args).finished;

/** Runs a scenario as a module. `targetCode` is the source of further keys of its target, which may be functions. */
export function runWithCode(scenario: object, targetCode: string) {
  const file = join(scratchDir(), 'scenario.ts');
  const source = `const base = ${JSON.stringify(scenario)};
    export default { ...base, target: { ...base.target, ${targetCode} } };`;
  writeFileSync(file, source);
  return runCli(file);
}
