import type { DriverReply, DriverRequest, Turn, ViewerTurn } from '../../contract/driver.ts';
import { loadsOf } from '../../contract/loads.ts';
import { getJson } from '../../loadgen/http/call.ts';
import { isExpected, methodAndBodyOf } from '../../loadgen/requests/driver-request.ts';
import type { Exchange, Prompter } from '../../runner/probe/prompter.ts';
import { GATEWAY_PATHS, SNAPSHOT_HEADERS } from '../../stack-api/wire.ts';
import type { ServedWorkload } from '../../stack-api/workload.ts';
import type { Stack } from '../processes/launcher.ts';
import { outlineOf, settingOf } from '../processes/workload-setting.ts';
import type { StackScenario } from '../scenario/stack-scenario.ts';

const TIMEOUT_MS = 10_000;

async function exchange(request: DriverRequest, engineUrl: string): Promise<Exchange> {
  const { method, body } = methodAndBodyOf(request);
  const { url, headers } = request;
  const startedAtMs = performance.now();
  const answer = await fetch(new URL(url, engineUrl), {
    method,
    headers,
    body,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  })
    .then(async (response) => ({ status: response.status, body: await response.text() }))
    .catch(() => ({ status: 0, body: '' }));
  const reply: DriverReply = {
    ...answer,
    ok: isExpected(request, answer.status),
    latencyMs: performance.now() - startedAtMs,
  };
  return { route: `${method} ${url}`, body, reply };
}

export function loadNamesOf(scenario: StackScenario): string[] {
  return [...new Set(loadsOf(scenario).map(({ load }) => load.name))];
}

/**
 * A workload's driver with no run around it, so nothing is counted. Each call takes one turn of each of the scenario's
 * `requests`, and of each of its `writes` as the first viewer.
 */
export async function loneDriver(
  scenario: StackScenario,
  workload: ServedWorkload,
  { engineUrl, gatewayUrls }: Pick<Stack, 'engineUrl' | 'gatewayUrls'>,
  runId: string,
): Promise<Prompter> {
  const setting = settingOf(outlineOf(scenario, runId));
  const driver = await workload.driver({ ...setting, worker: 0, workers: 1 }, workload.design);
  const names = loadNamesOf(scenario);
  const [topic = ''] = setting.topics;
  const startEpochMs = Date.now();
  let rounds = 0;

  async function firstViewer(): Promise<ViewerTurn['viewer']> {
    const headers = { [SNAPSHOT_HEADERS.topic]: topic };
    const ask = (url: string): Promise<unknown> =>
      getJson(url + GATEWAY_PATHS.snapshot, { headers, timeoutMs: TIMEOUT_MS });
    // Any gateway will do, and the user may have killed some.
    const snapshot = await Promise.any(gatewayUrls.map(ask)).catch(() => {
      throw new Error('no gateway gave a snapshot');
    });
    const group = scenario.viewers[0]?.name ?? '';
    return { number: 0, topic, group, isLive: true, state: workload.viewer.fromSnapshot?.(snapshot) };
  }

  return async () => {
    const index = rounds++;
    const exchanges: Exchange[] = [];
    for (const name of names) {
      const dueAtEpochMs = Date.now();
      const turn: Turn = {
        index,
        dueAtMs: dueAtEpochMs - startEpochMs,
        dueAtEpochMs,
        async send(request) {
          const made = await exchange(request, engineUrl);
          exchanges.push(made);
          return made.reply;
        },
        readBack: () => undefined,
        record: () => undefined,
      };
      await driver.requests?.[name]?.(turn);
      await driver.writes?.[name]?.({ ...turn, viewer: await firstViewer(), expectShown: () => undefined });
    }
    return exchanges;
  };
}
