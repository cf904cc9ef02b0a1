import { hasViewerAuthors, type Plan } from '../loadgen/plan/plan.ts';
import { workersFor } from './machine/sizing.ts';
import { sourceAddressesFor } from './machine/source-addresses.ts';
import type { Target, TargetContext } from './targets/target.ts';

export function planOf(context: TargetContext, target: Target): Plan {
  const { scenario, runId, machine } = context;
  const { feed } = target;
  return {
    runId,
    seed: scenario.seed,
    durationMs: scenario.duration,
    drainMs: scenario.drain,
    joinTimeoutMs: scenario.joinTimeout,
    workers: workersFor(context, machine),
    sourceAddresses: sourceAddressesFor(context, target.gatewayNames.length, machine.platform, runId),
    groups: target.groups,
    topics: scenario.topics,
    target: target.planned,
    origin: feed !== undefined || hasViewerAuthors(target) ? 'authors' : target.logged ? 'log' : 'sightings',
    publisher: feed && { authors: feed.authors.length, subject: feed.subject },
    bodies: target.bodies,
    sequenced: target.sequenced,
    code: target.code,
    load: target.load,
  };
}
