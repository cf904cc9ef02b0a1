import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../contract/errors.ts';
import { formatCount } from '../../contract/format.ts';
import { getJson } from '../../loadgen/http/call.ts';
import { topicNames } from '../../loadgen/plan/plan.ts';
import { failureOf, type Prompter } from '../../runner/probe/prompter.ts';
import { ENGINE_PATHS, SNAPSHOT_HEADERS } from '../../stack-api/wire.ts';
import type { ServedWorkload } from '../../stack-api/workload.ts';
import { outlineOf } from '../processes/workload-setting.ts';
import type { StackScenario } from '../scenario/stack-scenario.ts';
import { loadNamesOf, loneDriver } from '../target/lone-driver.ts';
import type { Demo, DemoOptions } from './demo.ts';

const ANSWER_WITHIN_MS = 10_000;

/** Makes a round of requests each period. It prints a line when rounds begin to fail, and when they work again. */
async function keepPrompting(prompt: Prompter, periodMs: number, signal: AbortSignal): Promise<void> {
  let wasFailing = false;
  for (let dueAtMs = performance.now(); !signal.aborted; ) {
    const failure = await prompt().then((exchanges) => exchanges.map(failureOf).find(Boolean), messageOf);
    if (signal.aborted) return;
    if (wasFailing !== (failure !== undefined))
      console.error(failure === undefined ? 'The traffic is answered again.' : `The traffic is failing: ${failure}.`);
    wasFailing = failure !== undefined;
    dueAtMs = Math.max(dueAtMs + periodMs, performance.now());
    await sleep(Math.max(0, dueAtMs - performance.now()), undefined, { signal }).catch(() => undefined);
  }
}

/** Serves the API of a workload with services on the port, and sends it a few of its driver's requests. */
export function servedDemo({ port, perSecond }: DemoOptions, workload: ServedWorkload, scenario: StackScenario): Demo {
  const run = outlineOf(scenario, '');
  const topics = topicNames(run);
  const shownTopics = topics.length > 2 ? `${topics[0]} to ${topics.at(-1)}` : topics.join(', ');
  const traffic = `${loadNamesOf(scenario).join(', ')}: up to ${formatCount(perSecond)}/s of each`;
  return {
    launch: { target: scenario.target, run, enginePort: port || undefined },
    enginePath: '',
    async open({ engineUrl }) {
      const routes = (await getJson(engineUrl + ENGINE_PATHS.routes, { timeoutMs: ANSWER_WITHIN_MS })) as string[];
      return [
        ['API', engineUrl],
        ...routes.map((route): [string, string] => ['', route]),
        ['Topics', `${shownTopics} (a snapshot request names one in ${SNAPSHOT_HEADERS.topic})`],
        ['Traffic', perSecond > 0 ? traffic : 'none'],
      ];
    },
    async play(system, signal) {
      if (perSecond > 0)
        await keepPrompting(await loneDriver(scenario, workload, system, ''), 1000 / perSecond, signal);
    },
    close: async () => undefined,
  };
}
