import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Result } from '../../../contract/result.ts';
import { PACKAGE_ROOT, VERSION } from '../../../runner/package-root.ts';
import { type Client, type Command, type Job, RECONNECT_WITHIN_MS, STAY_SECONDS } from './client.ts';
import { talkOf } from './talk.ts';

const COMMAND = fileURLToPath(new URL('dist/cli/main.js', PACKAGE_ROOT));
const SAVES_WITHIN_MS = 60_000;

function groupsOf(job: Job): object[] {
  const { cell, viewers, leadMs, joinOverMs } = job;
  const crowd = {
    name: 'crowd',
    count: viewers - (cell.talkers ?? 0),
    at: `${leadMs}ms`,
    over: `${joinOverMs}ms`,
    topics: cell.topicsEach,
    churn: cell.churnMs && `${cell.churnMs}ms`,
    reconnect: { base: `${RECONNECT_WITHIN_MS}ms`, jitter: '100%' },
  };
  if (cell.talkers === undefined) return [crowd];
  const { text, everyMs, spells } = talkOf(job);
  const writes = spells.map(({ atMs, untilMs }, index) => ({
    name: `chat-${index + 1}`,
    at: `${atMs}ms`,
    until: `${untilMs}ms`,
    every: `${everyMs}ms`,
    send: text,
  }));
  return [crowd, { ...crowd, name: 'talkers', count: cell.talkers, writes }];
}

export function scenarioOf(job: Job): { readonly target: object; readonly [key: string]: unknown } {
  const { cell, server, caFile } = job;
  return {
    name: 'cost',
    duration: `${STAY_SECONDS}s`,
    // An interrupted run owes nothing from its last `drain`, and here every event is to be accounted for.
    drain: '0s',
    joinTimeout: '60s',
    topics: { count: cell.topics },
    target: {
      protocol: cell.protocol,
      url: server.urls,
      fields: {
        sequence: 'seq',
        sentAt: 'ts',
        topic: (cell.topicsEach ?? cell.talkers) && 'topic',
        author: cell.talkers && 'from',
      },
      subscribe: cell.topicsEach && { join: '{{topic}}' },
      maxSilence: cell.talkers ? undefined : '2m',
      compress: cell.deflate,
      tls: caFile && { ca: caFile },
      snapshot: cell.snapshots && { url: server.snapshotUrls, sequence: 'through' },
      ...server.target,
    },
    viewers: groupsOf(job),
  };
}

export function commandFor({ dir, nodePath }: Job, scenario: object): Command {
  writeFileSync(join(dir, 'scenario.json'), JSON.stringify(scenario));
  return { argv: [nodePath, COMMAND, 'run', 'scenario.json', '--out', 'out'] };
}

export function resultIn(dir: string): Result {
  return JSON.parse(readFileSync(join(dir, 'out/result.json'), 'utf8'));
}

export const grandstand: Client = {
  splitsItself: true,

  find() {
    if (!existsSync(COMMAND)) return { missing: 'npm run build' };
    const git = spawnSync('git', ['describe', '--always', '--dirty'], { cwd: PACKAGE_ROOT, encoding: 'utf8' });
    return { version: git.status === 0 ? `${VERSION} (${git.stdout.trim()})` : VERSION };
  },

  prepare: (job) => commandFor(job, scenarioOf(job)),

  async count({ cell, dir }, child) {
    child.kill('SIGINT');
    await once(child, 'exit', { signal: AbortSignal.timeout(SAVES_WITHIN_MS) });
    const { deliveries, generator, tlsHandshakes } = resultIn(dir);
    if (generator.socketsNote !== null) throw new Error(`fell back to portable sockets: ${generator.socketsNote}`);
    if (!cell.storm && tlsHandshakes.resumed) throw new Error(`resumed ${tlsHandshakes.resumed} TLS sessions`);
    const { delivered, lost, duplicated, reordered, misrouted, corrupted } = deliveries;
    if (lost === null || duplicated === null || reordered === null) throw new Error('ran without its ledger');
    // Only events that name their topic can be found misrouted, and only those that the run wrote corrupted.
    if ((cell.topicsEach ?? cell.talkers) && misrouted === null) throw new Error('did not check topics');
    if (cell.talkers && corrupted === null) throw new Error('did not check content');
    return { received: delivered, faults: lost + duplicated + reordered + (misrouted ?? 0) + (corrupted ?? 0) };
  },
};

/** Grandstand on Node's `net` and `tls`, as it runs on macOS. */
export const portable: Client = {
  ...grandstand,
  prepare: (job) => ({ ...grandstand.prepare(job), env: { GRANDSTAND_SOCKETS: 'portable' } }),
};
