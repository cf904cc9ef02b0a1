import { formatCount } from '../../contract/format.ts';
import { getJson } from '../../loadgen/http/call.ts';
import { topicNames } from '../../loadgen/plan/plan.ts';
import { ENGINE_PATHS, SNAPSHOT_HEADERS } from '../../stack-api/wire.ts';
import type { ServedWorkload } from '../../stack-api/workload.ts';
import { outlineOf } from '../processes/workload-setting.ts';
import type { StackScenario } from '../scenario/stack-scenario.ts';
import type { Demo, DemoOptions } from './demo.ts';
import { loadNamesOf, playDriverTraffic } from './driver-traffic.ts';

const ANSWER_WITHIN_MS = 10_000;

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
      if (perSecond > 0) await playDriverTraffic(scenario, workload, system, { periodMs: 1000 / perSecond, signal });
    },
    close: async () => undefined,
  };
}
