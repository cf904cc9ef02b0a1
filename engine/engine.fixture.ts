import { connect } from '@nats-io/transport-node';
import { onTestFinished, vi } from 'vitest';
import type { ComponentReport } from '../stack-api/component-report.ts';
import type { Rules } from '../stack-api/rules.ts';
import { ENGINE_PATHS, SUBJECTS, type WireEvent, type WireSnapshot } from '../stack-api/wire.ts';
import { Rejection } from '../stack-api/workload.ts';
import { type EngineOptions, startEngine } from './engine.ts';

/** A running total. Admitting drops unknown keys, so logged data can differ from submitted data. */
export const sums: Rules<number, { add: number }> = {
  admit(input) {
    const add = (input as { add?: unknown } | null)?.add;
    if (typeof add !== 'number') throw new Rejection('data.add', 'must be a number');
    return { add };
  },
  advance: (total, { add }) => total + add,
  fold: (events, earlier = 0) => events.reduce((total, { add }) => total + add, earlier),
};

export function eventually<Result>(check: () => Result | Promise<Result>) {
  return vi.waitFor(check, { timeout: 60_000, interval: 20 });
}

/** An engine that is closed with the test, and a scorer for one of its topics. */
export async function startScoring(natsUrls: string[], topic: string, options: Partial<EngineOptions> = {}) {
  const reports: ComponentReport[] = [];
  const engine = await startEngine({
    host: '127.0.0.1',
    port: 0,
    natsUrls,
    replicas: natsUrls.length,
    rules: sums,
    report: (report) => reports.push(report),
    ...options,
  });
  onTestFinished(() => engine.close());
  const url = `http://127.0.0.1:${engine.port}`;

  async function call<Body>(path: string, init?: RequestInit) {
    const response = await fetch(url + path, init);
    return { status: response.status, body: (await response.json()) as Body };
  }
  const post = (submission: unknown, to = topic) =>
    call<{ sequence: number; field: string }>(ENGINE_PATHS.events(to), {
      method: 'POST',
      body: JSON.stringify(submission),
    });
  async function untilOk<Body>(request: () => Promise<{ status: number; body: Body }>) {
    for (;;) {
      const { status, body } = await request();
      if (status === 200) return body;
      if (status !== 503) throw new Error(`${status} ${JSON.stringify(body)}`);
    }
  }
  return {
    ...engine,
    url,
    reports,
    call,
    post,
    /** Retries a 503 with the same id, as a scorer does. */
    retryUntilDone: async (submission: unknown) => (await untilOk(() => post(submission))).sequence,
    events: (of = topic) => untilOk(() => call<WireEvent[]>(ENGINE_PATHS.events(of))),
    snapshot: async (of = topic) => (await call<WireSnapshot>(ENGINE_PATHS.snapshot(of))).body,
  };
}

/** A gateway's view: its own connection, and the text of each live event. */
export async function watch(natsUrl: string, topic: string) {
  const nats = await connect({ servers: natsUrl });
  onTestFinished(() => nats.close());
  const live: string[] = [];
  nats.subscribe(SUBJECTS.live(topic), { callback: (_, message) => void live.push(message.string()) });
  await nats.flush();
  return { nats, live };
}
