import { sharedTargetSchema } from '../../contract/target-schema.ts';
import { needsLinks } from '../../faults/plan-faults.ts';
import type { PlannedTarget } from '../../loadgen/plan/plan.ts';
import { planGroups } from '../../loadgen/plan/plan-groups.ts';
import { ALL_SCHEMES } from '../../loadgen/protocols/catalog.ts';
import { counted } from '../../reports/headline.ts';
import { PartsRecord } from '../../runner/components/parts-record.ts';
import { gatewaysFor, snapshotConnections } from '../../runner/machine/sizing.ts';
import { amplificationOf } from '../../runner/targets/amplification.ts';
import type { Target, TargetContext } from '../../runner/targets/target.ts';
import { faultsOf } from '../../runner/targets/target-faults.ts';
import {
  GATEWAY_PATHS,
  SNAPSHOT_HEADERS,
  type SubscribeMessage,
  type UnsubscribeMessage,
} from '../../stack-api/wire.ts';
import { isServed } from '../../stack-api/workload.ts';
import { NatsLink } from '../faults/nats-link.ts';
import { STACK_FAULTS } from '../faults/table.ts';
import { launchStack, type StackOptions } from '../processes/launcher.ts';
import { outlineOf } from '../processes/workload-setting.ts';
import { SNAPSHOT_CONNECTIONS } from '../scenario/stack-outline.ts';
import { launchesStack, type StackScenario } from '../scenario/stack-scenario.ts';
import { loadWorkload, VIEWER_CODE_URL } from '../workloads.ts';
import { areHealthy, untilLogServes } from './readiness.ts';
import { attachToStack } from './running-stack.ts';
import { openScriptedRun } from './scripted-run.ts';
import { openServedRun } from './served-run.ts';
import { planTraffic } from './stack-traffic.ts';

/** A component reports these only to the process that started it. */
const UNSEEN = { peakUnreadBytes: null, foldDivergences: null, crashes: null } as const;

/** The bundled system, described just as a user would describe their own. */
function describeGateways(urls: readonly string[], connections: number): PlannedTarget {
  const subscribe: SubscribeMessage = { type: 'subscribe', topic: '{{topic}}', viewer: '{{group}}' };
  const target = sharedTargetSchema.parse({
    url: urls.map((url) => url.replace(/^http/, 'ws') + GATEWAY_PATHS.stream),
    subscribe: JSON.stringify(subscribe),
    unsubscribe: JSON.stringify({ type: 'unsubscribe', topic: '{{topic}}' } satisfies UnsubscribeMessage),
    subscribed: { where: { type: 'subscribed' }, sequence: 'head' },
    fields: { sequence: 'sequence', sentAt: 'sentAt', topic: 'topic' },
    snapshot: {
      url: urls.map((url) => url + GATEWAY_PATHS.snapshot),
      sequence: 'throughSequence',
      headers: { [SNAPSHOT_HEADERS.topic]: '{{topic}}', [SNAPSHOT_HEADERS.atLeast]: '{{atLeast}}' },
      cacheHeader: SNAPSHOT_HEADERS.cache,
      connections,
    },
  });
  return {
    ...target,
    protocol: 'websocket',
    schemes: ALL_SCHEMES,
    encoding: undefined,
    tls: undefined,
    tokens: undefined,
  };
}

/** Starts the bundled system for a scenario, or finds the one that it names. */
export async function startStackTarget(scenario: StackScenario, context: TargetContext): Promise<Target> {
  const { supervisor, logDir, flaw, machine, runId } = context;
  const workload = await loadWorkload(scenario.target.stack);
  const traffic = await planTraffic(scenario, workload, runId);
  const groups = planGroups(scenario, traffic.tagTimes);
  const gateways = gatewaysFor(context, machine);
  const gatewayNames = Array.from({ length: gateways }, (_, index) => `gateway-${index + 1}`);
  const reported = { peakUnreadBytes: 0, foldDivergences: 0 };
  const record = new PartsRecord();
  const messages = { inputs: 0, betweenServers: 0, toViewers: 0 };
  const links = needsLinks(scenario, STACK_FAULTS) ? gatewayNames.map((name) => new NatsLink(name, STACK_FAULTS)) : [];
  const closeLinks = (): void => {
    for (const link of links) link.close();
  };

  const launch: StackOptions = {
    supervisor,
    target: scenario.target,
    gateways,
    flaw,
    run: isServed(workload) ? outlineOf(scenario, runId) : undefined,
    logDir,
    instrument: context.instrument,
    upstream: (gateway, urls) => links[gateway]?.open(urls),
    onReport(component, report) {
      for (const group of report.evicted ?? []) context.onSlowDrop(group, gatewayNames.indexOf(component));
      if (report.checks) context.onChecks?.(report.checks);
      reported.peakUnreadBytes = Math.max(reported.peakUnreadBytes, report.peakUnreadBytes ?? 0);
      reported.foldDivergences += report.foldDivergences ?? 0;
      for (const stage of ['inputs', 'betweenServers', 'toViewers'] as const) messages[stage] += report[stage] ?? 0;
    },
    onCrash: record.onCrash,
  };
  const isLaunched = launchesStack(scenario);
  const opening = isLaunched ? launchStack(launch) : attachToStack(scenario.target, flaw);
  const stack = await opening.catch((error: unknown) => {
    closeLinks();
    throw error;
  });
  const { logMismatches, ...work } = isServed(workload)
    ? await openServedRun(scenario, workload, stack, runId)
    : await openScriptedRun(scenario, workload.rules, traffic, stack.engineUrl);
  const { natsUrls = [], urls = {} } = stack.inside ?? {};

  return {
    ...work,
    description: `the bundled system with ${counted(gateways, 'gateway')}`,
    planned: describeGateways(stack.gatewayUrls, snapshotConnections(SNAPSHOT_CONNECTIONS, machine)),
    groups,
    sequenced: true,
    code: { builtIn: scenario.target.stack, moduleUrl: VIEWER_CODE_URL, flaw },
    gatewayNames,
    faults: faultsOf(context, {
      catalog: STACK_FAULTS,
      components: stack.components,
      links,
      readiness: {
        nats: { untilServes: (stopped) => untilLogServes(natsUrls, stopped, isServed(workload) ? 'all' : 'events') },
        redis: { isRebuilt: () => areHealthy(Object.values(urls)) },
      },
    }),
    onPublished(event) {
      messages.inputs++;
      work.onPublished(event);
    },
    amplification: isLaunched ? { figures: (_seen, spanMs) => amplificationOf(messages, spanMs) } : undefined,
    processes: stack.components,
    record,
    reportsSlowDrops: isLaunched,
    versions: stack.versions,
    system: () => ({
      ...(isLaunched ? { ...reported, crashes: record.crashes.length } : UNSEEN),
      logMismatches: logMismatches(),
    }),
    async close() {
      await work.close();
      await stack.close();
      closeLinks();
    },
  };
}
