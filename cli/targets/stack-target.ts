import { launchesStack, type StackScenario } from '../../contract/scenario.ts';
import { ownTargetSchema } from '../../contract/target-schema.ts';
import { GATEWAY_PATHS, SNAPSHOT_HEADERS, type SubscribeMessage } from '../../contract/wire.ts';
import { needsLinks } from '../../loadgen/faults/plan-faults.ts';
import { UpstreamLink } from '../../loadgen/faults/proxy/upstream-link.ts';
import type { PlannedTarget } from '../../loadgen/plan/plan.ts';
import { planGroups } from '../../loadgen/plan/plan-groups.ts';
import { gatewaysFor, snapshotConnections } from '../../loadgen/plan/sizing.ts';
import { launchStack, type StackOptions } from '../stack/launcher.ts';
import { loadWorkload } from '../workloads.ts';
import { LogAudit } from './log-audit.ts';
import { untilLogServes } from './log-leader.ts';
import { attachToStack } from './running-stack.ts';
import { openStackFeed } from './stack-feed.ts';
import { planTraffic } from './stack-traffic.ts';
import type { Target, TargetContext } from './target.ts';
import { faultsOf } from './target-faults.ts';

/** A component reports these only to the process that started it. */
const UNSEEN = { peakUnreadBytes: null, foldDivergences: null, crashes: null } as const;

/** The bundled system, described just as a user would describe their own. */
function describeGateways(urls: readonly string[], connections: number): PlannedTarget {
  const subscribe: SubscribeMessage = { type: 'subscribe', topic: '{{topic}}', viewer: '{{group}}' };
  const target = ownTargetSchema.parse({
    protocol: 'websocket',
    url: urls.map((url) => url.replace(/^http/, 'ws') + GATEWAY_PATHS.stream),
    subscribe: JSON.stringify(subscribe),
    subscribed: { where: { type: 'subscribed' }, sequence: 'head' },
    fields: { sequence: 'sequence', sentAt: 'sentAt' },
    snapshot: {
      url: urls.map((url) => url + GATEWAY_PATHS.snapshot),
      sequence: 'throughSequence',
      headers: { [SNAPSHOT_HEADERS.topic]: '{{topic}}', [SNAPSHOT_HEADERS.atLeast]: '{{atLeast}}' },
      cacheHeader: SNAPSHOT_HEADERS.cache,
      connections,
    },
  });
  return { ...target, protocol: 'websocket', tls: undefined, tokens: undefined };
}

/** Starts the bundled system for a scenario, or finds the one that it names. */
export async function startStackTarget(scenario: StackScenario, context: TargetContext): Promise<Target> {
  const { supervisor, logDir, flaw, machine, runId } = context;
  const workload = await loadWorkload(scenario.target.stack);
  const traffic = await planTraffic(scenario, workload, runId);
  const groups = planGroups(scenario, traffic.tagTimes);
  const gateways = gatewaysFor(scenario, machine);
  const gatewayNames = Array.from({ length: gateways }, (_, index) => `gateway-${index + 1}`);
  const seen = { peakUnreadBytes: 0, foldDivergences: 0, crashes: 0 };
  const links = needsLinks(scenario) ? gatewayNames.map((name) => new UpstreamLink(name)) : [];
  let natsUrls: string[] = [];
  const closeLinks = (): void => {
    for (const link of links) link.close();
  };

  const launch: StackOptions = {
    supervisor,
    target: scenario.target,
    gateways,
    flaw,
    logDir,
    instrument: context.instrument,
    async upstream(gateway, urls) {
      natsUrls = urls;
      return (await links[gateway]?.open(urls)) ?? urls;
    },
    onReport(component, { evicted = [], peakUnreadBytes = 0, foldDivergences = 0 }) {
      for (const group of evicted) context.onSlowDrop(group, gatewayNames.indexOf(component));
      seen.peakUnreadBytes = Math.max(seen.peakUnreadBytes, peakUnreadBytes);
      seen.foldDivergences += foldDivergences;
    },
    onCrash: () => seen.crashes++,
  };
  const isLaunched = launchesStack(scenario);
  const opening = isLaunched ? launchStack(launch) : attachToStack(scenario.target, flaw);
  const stack = await opening.catch((error: unknown) => {
    closeLinks();
    throw error;
  });
  const feed = await openStackFeed(scenario, traffic, stack.engineUrl);
  const audit = new LogAudit(stack.engineUrl, traffic.topics, workload.rules);
  const urlOf = (name: string): string | undefined =>
    name === 'engine' ? stack.engineUrl : stack.gatewayUrls[gatewayNames.indexOf(name)];

  return {
    planned: describeGateways(stack.gatewayUrls, snapshotConnections(scenario, machine)),
    groups,
    sequenced: true,
    code: { workload: scenario.target.stack, flaw },
    gatewayNames,
    feed,
    faults: faultsOf(context, {
      components: stack.components,
      links,
      untilNatsServes: (stopped) => untilLogServes(natsUrls, stopped),
    }),
    truth: (topic) => audit.truth(topic),
    onPublished: (record) => audit.acknowledged(record),
    bundled: {
      designViewers: workload.designViewers,
      versions: stack.versions,
      processes: stack.components.map((component) => ({
        name: component.name,
        url: urlOf(component.name),
        pid: () => component.pid(),
      })),
      audit: (startEpochMs) => audit.check(startEpochMs),
      system: () => ({ ...(isLaunched ? seen : UNSEEN), logMismatches: audit.mismatches }),
    },
    async close() {
      await feed.publisher.close();
      await stack.close();
      closeLinks();
    },
  };
}
