import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { PACKAGE_ROOT, VERSION } from '../../../cli/package-root.ts';
import type { Result } from '../../../contract/result.ts';
import { type Client, RECONNECT_WITHIN_MS, STAY_SECONDS } from './client.ts';

const COMMAND = fileURLToPath(new URL('dist/cli/main.js', PACKAGE_ROOT));
const SAVES_WITHIN_MS = 60_000;

export const grandstand: Client = {
  splitsItself: true,

  find() {
    if (!existsSync(COMMAND)) return { missing: 'npm run build' };
    const git = spawnSync('git', ['describe', '--always', '--dirty'], { cwd: PACKAGE_ROOT, encoding: 'utf8' });
    return { version: git.status === 0 ? `${VERSION} (${git.stdout.trim()})` : VERSION };
  },

  prepare({ cell, server, caFile, dir, viewers, leadMs, joinOverMs }) {
    const scenario = {
      name: 'cost',
      duration: `${STAY_SECONDS}s`,
      // An interrupted run owes nothing from its last `drain`, and here every event is to be accounted for.
      drain: '0s',
      joinTimeout: '60s',
      topics: { count: cell.topics },
      target: {
        protocol: cell.protocol,
        url: server.urls,
        fields: { sequence: 'seq', sentAt: 'ts' },
        maxSilence: '2m',
        compress: cell.deflate,
        tls: caFile && { ca: caFile },
        snapshot: cell.snapshots && { url: server.snapshotUrls, sequence: 'through' },
        ...server.target,
      },
      viewers: [
        {
          name: 'crowd',
          count: viewers,
          at: `${leadMs}ms`,
          over: `${joinOverMs}ms`,
          reconnect: { base: `${RECONNECT_WITHIN_MS}ms`, jitter: '100%' },
        },
      ],
    };
    writeFileSync(join(dir, 'scenario.json'), JSON.stringify(scenario));
    return { argv: [process.execPath, COMMAND, 'run', 'scenario.json', '--out', 'out'] };
  },

  async count({ dir }, child) {
    child.kill('SIGINT');
    await once(child, 'exit', { signal: AbortSignal.timeout(SAVES_WITHIN_MS) });
    const { deliveries }: Result = JSON.parse(readFileSync(join(dir, 'out/result.json'), 'utf8'));
    const { delivered, lost, duplicated, reordered } = deliveries;
    if (lost === null || duplicated === null || reordered === null) throw new Error('ran without its ledger');
    return { received: delivered, faults: lost + duplicated + reordered };
  },
};
