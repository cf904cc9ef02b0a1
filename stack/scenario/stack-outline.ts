import { outboxPolicy } from '../../gateways/outbox-policy.ts';
import { CACHE_LIFE_MS } from '../../gateways/snapshot-cache.ts';
import { audienceOf, MOST_PER_ADDRESS_PAIR } from '../../runner/machine/sizing.ts';
import type { Launch, TargetOutline } from '../../runner/targets/target-outline.ts';
import { isServed, type Workload } from '../../stack-api/workload.ts';
import { launchesStack, type StackScenario } from './stack-scenario.ts';

/** The most that each worker opens. */
export const SNAPSHOT_CONNECTIONS = 512;
/** The engine takes 256 KiB in all, and an event has fields of its own. */
export const MAX_EVENT_BYTES = 250e3;

const LAUNCH: Launch = {
  name: 'the bundled system',
  gatewaysKey: 'target.gateways',
  // These are the engine and NATS.
  processesBesideGateways: 2,
  // Events are planned beforehand, and are kept to audit the log against.
  eventCopies: 2,
  howToServe: 'Start it with "grandstand serve", and name it in target.engine and target.urls.',
};

/** Where a fault may kill a gateway, the others need room for its viewers. */
function gatewaysToLaunch(scenario: StackScenario, viewersPerProcess: number): number {
  const mayDie =
    scenario.chaos !== undefined ||
    scenario.faults.some((fault) => fault.kill === 'gateway' || fault.rollingRestart !== undefined);
  const audience = audienceOf(scenario);
  // Only a shortage of files is worth more processes once there are many, since they would share the same cores.
  const needed = Math.max(
    Math.ceil(audience / viewersPerProcess),
    Math.min(8, Math.ceil(audience / MOST_PER_ADDRESS_PAIR)),
  );
  return mayDie ? Math.max(2, Math.ceil((2 * audience) / viewersPerProcess), needed) : needed;
}

export function stackOutline(scenario: StackScenario, workload: Workload | undefined): TargetOutline {
  const { stack, urls, gateways, maxUnreadBytes, maxUnreadTime } = scenario.target;
  const hasServices = workload !== undefined && isServed(workload);
  const unread = { bytes: maxUnreadBytes, ms: maxUnreadTime };
  const { pingEveryMs, sweepMs, fullGraceMs } = outboxPolicy(unread);
  return {
    name: `bundled ${stack}`,
    urls: urls ?? [],
    snapshots: { urls: urls ?? [], connections: SNAPSHOT_CONNECTIONS },
    maxEventBytes: MAX_EVENT_BYTES,
    keepsPlaces: hasServices,
    authors: 1,
    topicsFollowViewers: workload?.topicsFollowViewers,
    designViewers: workload?.designViewers,
    launch: launchesStack(scenario) ? LAUNCH : undefined,
    gatewayRules: { cacheLifeMs: CACHE_LIFE_MS, unread, pingWithinMs: pingEveryMs + sweepMs, fullGraceMs },
    unmodelled: hasServices ? 'a workload whose own services publish' : undefined,
    gateways: (viewersPerProcess) => urls?.length ?? gateways ?? gatewaysToLaunch(scenario, viewersPerProcess),
  };
}
