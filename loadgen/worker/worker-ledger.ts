import { AuthoredSource } from '../ledger/authored-source.ts';
import type { EventSource, SourceHost } from '../ledger/event-source.ts';
import { Ledger } from '../ledger/ledger.ts';
import { LoggedSource } from '../ledger/logged-source.ts';
import { WatchedSource } from '../ledger/watched-source.ts';
import { hasViewerAuthors, keepsOneTopic, type Plan } from '../plan/plan.ts';
import type { ViewerPlan } from '../plan/viewer-plan.ts';
import type { Recorder } from '../tally/tally.ts';

function sourceOf(plan: Plan, host: SourceHost): EventSource {
  const { origin, bodies, sequenced, durationMs, publisher, target, topics } = plan;
  if (origin === 'authors') {
    const hasSeveralAuthors = hasViewerAuthors(plan) || (publisher?.authors ?? 1) > 1;
    return new AuthoredSource({ bodies, sequenced, hasSeveralAuthors }, host);
  }
  const watching = {
    sequenced,
    durationMs,
    maxSilenceMs: target.maxSilence ?? Infinity,
    sharedSequence: topics.sharedSequence ?? false,
  };
  return origin === 'log' ? new LoggedSource(watching, host) : new WatchedSource(watching, host);
}

/** The ledger for one worker's share of a plan. */
export function ledgerFor(plan: Plan, viewerPlan: ViewerPlan, recorder: Recorder): Ledger {
  const keepsOne = plan.groups.map(keepsOneTopic);
  const layout = {
    number: viewerPlan.number,
    viewerOf: viewerPlan.viewerOf,
    firstSubscription: viewerPlan.firstSubscription,
    latestOnly: plan.topics.latestOnly,
    echo: plan.target.echo ?? true,
    topics: plan.topics.count,
    durationMs: plan.durationMs,
    drainMs: plan.drainMs,
    maxSilenceMs: plan.target.maxSilence,
    hasPoorLink: (viewer: number): boolean => plan.groups[viewerPlan.group[viewer]!]!.link !== undefined,
    keepsOneTopic: (viewer: number): boolean => keepsOne[viewerPlan.group[viewer]!]!,
  };
  return new Ledger(layout, (host) => sourceOf(plan, host), recorder);
}
