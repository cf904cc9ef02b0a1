import { connect } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { type Count, type Job, RECONNECT_WITHIN_MS, STAY_SECONDS } from './client.ts';
import { talkOf } from './talk.ts';

/** The peers' scripts are plain JavaScript, so that no peer pays for a TypeScript loader. */
export function scriptPath(name: string): string {
  return fileURLToPath(new URL(`scripts/${name}`, import.meta.url));
}

/** How a script learns its job. */
export function scriptEnvironment(whole: Job): Record<string, string> {
  const { cell, server, dir, ...job } = whole;
  const described = {
    ...job,
    urls: server.urls,
    topics: cell.topics,
    topicsEach: cell.topicsEach,
    churnMs: cell.churnMs,
    talk: cell.talkers && { ...talkOf(whole), talkers: cell.talkers },
    snapshotUrl: cell.snapshots && server.snapshotUrls?.[0],
    reconnectWithinMs: RECONNECT_WITHIN_MS,
    stayMs: STAY_SECONDS * 1000,
    countSocket: join(dir, 'count.sock'),
  };
  return { BENCH_JOB: JSON.stringify(described) };
}

export function askScript({ dir }: Job): Promise<Count> {
  return json(connect(join(dir, 'count.sock'))) as Promise<Count>;
}
