import { formatCount, formatMs } from '../../contract/format.ts';
import { type EventRecord, streamKey } from '../../loadgen/ledger/event-record.ts';
import type { Finding } from '../../loadgen/ledger/event-source.ts';
import { type Plan, topicName } from '../../loadgen/plan/plan.ts';
import { MOST_CONNECTIONS } from '../../loadgen/publishing/publishing.ts';
import type { Totals } from '../../loadgen/tally/totals.ts';
import { LOCAL_ERRORS } from '../../loadgen/worker/dialer.ts';
import type { RunEvents } from './run-events.ts';

const keyOf = (record: EventRecord): string => `${streamKey(record)} ${record.sequence}`;

const FINDINGS: Partial<Record<Finding, string>> = {
  sequenceRestarted:
    "The target's sequences went back while its timestamps went on, so its events cannot be told apart.",
  topicsUnknown:
    'Viewers hold several topics, and events came that do not say which they are for. Set target.fields.topic, or name the topic in the body.',
  numbersUnseen:
    'The topics seem to share one counter, and some of its numbers reached no viewer. They were lost for everyone, or went to other topics. If they went to others, set topics.sharedSequence.',
  snapshotAhead:
    'A snapshot claimed to cover events that had not been published yet. A viewer throws those away when they come, so they count as lost.',
};

/** Finds in a run's tallies and sightings the ways in which its load was not offered, or could not be observed. */
export class Doubts {
  readonly #plan: Plan;
  readonly #totals: Totals;
  readonly #maxLagMs: number;
  /** Publishes of unknown fate outside faults, until a viewer sees them. */
  readonly #unknowns = new Set<string>();
  #confirmedUnknowns = 0;
  #newestSightingMs = -Infinity;

  constructor(plan: Plan, totals: Totals, maxLagMs: number) {
    this.#plan = plan;
    this.#totals = totals;
    this.#maxLagMs = maxLagMs;
  }

  /** Only those outside faults are a doubt, so seeing one from within a fault must not make up for them. */
  unknownPublish(record: EventRecord): void {
    if (!this.#totals.isDisturbed(record.dueAtMs)) this.#unknowns.add(keyOf(record));
  }

  sighted(record: EventRecord): void {
    if (this.#unknowns.size > 0 && this.#unknowns.delete(keyOf(record))) this.#confirmedUnknowns++;
    this.#newestSightingMs = Math.max(this.#newestSightingMs, record.dueAtMs);
  }

  /** `unknownPublishes` are those outside faults. */
  list(nowMs: number, unknownPublishes: number, { findings, liveness, publishing }: RunEvents): string[] {
    const plan = this.#plan;
    const { durationMs, target } = plan;
    const totals = this.#totals;
    const doubts = Object.entries(totals.causes('generatorErrors')).map(
      ([code, count]) => `${formatCount(count)} viewers were left out (${code}) because ${LOCAL_ERRORS[code]}.`,
    );
    for (const [problem, count] of Object.entries(totals.causes('loadProblems'))) {
      doubts.push(`${problem} (${formatCount(count)} times).`);
    }
    const queuedMs = publishing?.longestOwnWaitMs ?? 0;
    if (queuedMs > this.#maxLagMs) {
      doubts.push(
        `Events waited up to ${formatMs(queuedMs)} in the publisher's own queue, so the planned rate was not offered. Each author waits for one answer before its next event, on at most ${formatCount(MOST_CONNECTIONS)} connections in all. Raise publish.authors, or lower publish.rate.`,
      );
    }
    const unseen = unknownPublishes - this.#confirmedUnknowns;
    if (unseen > 0) {
      const causes = Object.keys(totals.causes('publishFailures')).join(', ');
      doubts.push(
        `The fate of ${formatCount(unseen)} publishes is unknown (${causes}), so they could not be followed to viewers.`,
      );
    }
    const isTooShortForSilence = liveness !== undefined && (target.maxSilence ?? 0) >= durationMs;
    if (nowMs > durationMs && isTooShortForSilence && this.#newestSightingMs < durationMs) {
      doubts.push('Nothing shows that the target was alive at the end. Make the run longer than target.maxSilence.');
    }
    const [doubtful] = nowMs > durationMs ? (liveness?.doubtfulTopics ?? []) : [];
    if (doubtful !== undefined) {
      doubts.push(
        `Nothing new came on "${topicName(plan, doubtful)}" for longer than target.maxSilence, but no viewer was listening all that time. Add viewers that stay, on a good link.`,
      );
    }
    // Where loss is known, it has been counted.
    if (findings.has('viewerStarved') && findings.has('lossUnknown')) {
      doubts.push(
        "Some viewers got none of the events that they were owed. Loss cannot be counted, since the run's timestamps did not come back. Set target.fields.sequence, or target.fields.where if other messages have a timestamp.",
      );
    }
    return [...doubts, ...[...findings].flatMap((finding) => FINDINGS[finding] ?? [])];
  }
}
