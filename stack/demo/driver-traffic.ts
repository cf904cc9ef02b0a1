import { setTimeout as sleep } from 'node:timers/promises';
import type { Turn, ViewerTurn } from '../../contract/driver.ts';
import { messageOf } from '../../contract/errors.ts';
import { loadsOf } from '../../contract/loads.ts';
import { call, getJson } from '../../loadgen/http/call.ts';
import { isExpected, methodAndBodyOf } from '../../loadgen/requests/driver-request.ts';
import { GATEWAY_PATHS, SNAPSHOT_HEADERS } from '../../stack-api/wire.ts';
import type { ServedWorkload } from '../../stack-api/workload.ts';
import type { Stack } from '../processes/launcher.ts';
import { outlineOf, settingOf } from '../processes/workload-setting.ts';
import type { StackScenario } from '../scenario/stack-scenario.ts';

const TIMEOUT_MS = 10_000;
const UNMEASURED = { readBack() {}, record() {}, rule() {}, expectShown() {} };

export function loadNamesOf(scenario: StackScenario): string[] {
  return [...new Set(loadsOf(scenario).map(({ load }) => load.name))];
}

/**
 * Gives a system that is only being shown something to publish. Each round takes one turn of each of the scenario's
 * `requests`, and of each of its `writes` as the first viewer. Nothing is measured.
 */
export async function playDriverTraffic(
  scenario: StackScenario,
  workload: ServedWorkload,
  { engineUrl, gatewayUrls }: Pick<Stack, 'engineUrl' | 'gatewayUrls'>,
  { periodMs, signal }: { periodMs: number; signal: AbortSignal },
): Promise<void> {
  const setting = settingOf(outlineOf(scenario, ''));
  const driver = await workload.driver({ ...setting, worker: 0, workers: 1 }, workload.design);
  const [topic = ''] = setting.topics;
  const startEpochMs = Date.now();
  /** The first of the round. */
  let failure: string | undefined;

  async function firstViewer(): Promise<ViewerTurn['viewer']> {
    const options = { headers: { [SNAPSHOT_HEADERS.topic]: topic }, timeoutMs: TIMEOUT_MS };
    // Any gateway will do, and the user may have killed some.
    const snapshot = await Promise.any(gatewayUrls.map((url) => getJson(url + GATEWAY_PATHS.snapshot, options))).catch(
      () => {
        throw new Error('no gateway gave a snapshot');
      },
    );
    const group = scenario.viewers[0]?.name ?? '';
    return { number: 0, topic, group, isLive: true, state: workload.viewer.fromSnapshot?.(snapshot) };
  }

  const send: Turn['send'] = async (request) => {
    const sent = { ...methodAndBodyOf(request), headers: request.headers, timeoutMs: TIMEOUT_MS };
    const startedAtMs = performance.now();
    const { status, body } = await call(new URL(request.url, engineUrl), sent);
    const ok = isExpected(request, status);
    if (!ok) failure ??= `${sent.method} ${request.url} got ${status === 0 ? 'no answer' : `HTTP ${status}`}`;
    return { ok, status, body: body.toString(), latencyMs: performance.now() - startedAtMs };
  };

  async function round(index: number): Promise<void> {
    for (const name of loadNamesOf(scenario)) {
      const dueAtEpochMs = Date.now();
      const turn = { index, dueAtMs: dueAtEpochMs - startEpochMs, dueAtEpochMs, send, ...UNMEASURED };
      await driver.requests?.[name]?.(turn);
      await driver.writes?.[name]?.({ ...turn, viewer: await firstViewer() });
    }
  }

  // Rounds never overlap, so a system that the user has paused gets no backlog. Only a change in how they fare is told.
  for (let index = 0, dueAtMs = performance.now(); !signal.aborted; index++) {
    const wasFailing = failure !== undefined;
    failure = undefined;
    await round(index).catch((error: unknown) => (failure = messageOf(error)));
    if (!signal.aborted && wasFailing !== (failure !== undefined))
      console.error(failure === undefined ? 'The traffic is answered again.' : `The traffic is failing: ${failure}.`);
    dueAtMs = Math.max(dueAtMs + periodMs, performance.now());
    await sleep(Math.max(0, dueAtMs - performance.now()), undefined, { signal }).catch(() => undefined);
  }
}
