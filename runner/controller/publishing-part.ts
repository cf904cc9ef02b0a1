import type { Doubt } from '../../contract/doubt.ts';
import { type EventRecord, streamKey } from '../../loadgen/ledger/event-record.ts';
import type { Feed } from '../../loadgen/publishing/feed.ts';
import { MOST_CONNECTIONS, Publishing } from '../../loadgen/publishing/publishing.ts';
import type { RunPart } from './part.ts';
import type { RunCore } from './run-core.ts';

const keyOf = (record: EventRecord): string => `${streamKey(record)} ${record.sequence}`;

/** Publishes the feed, and doubts the run if events were held up in the publisher or cannot be followed. */
export function publishingPart(
  { plan, tally, totals, events, merge }: RunCore,
  { feed, onPublished }: { readonly feed: Feed | undefined; onPublished?(record: EventRecord): void },
  maxLagMs: number,
): RunPart {
  if (feed === undefined) return {};
  /** Publishes of unknown fate outside faults, until a viewer sees them. */
  const unknowns = new Set<string>();
  let confirmedUnknowns = 0;
  events.onSighted = (record) => {
    if (unknowns.size > 0 && unknowns.delete(keyOf(record))) confirmedUnknowns++;
  };
  return {
    async load(clock) {
      const giveUpAtMs = plan.durationMs + Math.max(plan.drainMs, 1000);
      events.publishing = new Publishing(feed, clock, tally, giveUpAtMs, (record) => {
        events.relay.tell(record);
        // Only unknowns outside faults are a doubt, so seeing one from within a fault must not make up for them.
        // Merging now makes the totals put the publish on the same side of a fault as this set does.
        if (!record.certain) merge();
        if (!record.certain && !totals.isDisturbed(record.dueAtMs)) unknowns.add(keyOf(record));
        if (record.tag !== undefined) totals.timeline.mark(record.dueAtMs, record.tag);
        onPublished?.(record);
      });
      await events.publishing.run();
    },
    doubts({ undisturbed }) {
      const doubts: Doubt[] = [];
      const waitedMs = events.publishing?.longestOwnWaitMs ?? 0;
      if (waitedMs > maxLagMs) doubts.push({ kind: 'publisherQueued', waitedMs, mostConnections: MOST_CONNECTIONS });
      const count = (undisturbed.events.unknown ?? 0) - confirmedUnknowns;
      if (count > 0)
        doubts.push({ kind: 'publishesUnknown', count, causes: Object.keys(totals.causes('publishFailures')) });
      return doubts;
    },
  };
}
