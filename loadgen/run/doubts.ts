import { formatCount } from '../../contract/format.ts';
import type { EventRecord } from '../ledger/topic-log.ts';
import type { Plan } from '../plan/plan.ts';
import type { Totals } from '../tally/totals.ts';
import { LOCAL_ERRORS } from '../worker/dialer.ts';

const keyOf = ({ topic, sequence }: EventRecord): string => `${topic} ${sequence}`;

/** Finds in a run's tallies and sightings the ways in which its load was not offered, or could not be observed. */
export class Doubts {
  readonly #plan: Plan;
  readonly #totals: Totals;
  /** Publishes of unknown fate outside faults, until a viewer sees them. */
  readonly #unknowns = new Set<string>();
  #confirmedUnknowns = 0;
  #newestSightingMs = -Infinity;

  constructor(plan: Plan, totals: Totals) {
    this.#plan = plan;
    this.#totals = totals;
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
  list(nowMs: number, unknownPublishes: number): string[] {
    const { durationMs, target, published, logged } = this.#plan;
    const totals = this.#totals;
    const doubts = Object.entries(totals.causes('generatorErrors')).map(
      ([code, count]) => `${formatCount(count)} viewers were left out (${code}) because ${LOCAL_ERRORS[code]}.`,
    );
    for (const [problem, count] of Object.entries(totals.causes('loadProblems'))) {
      doubts.push(`${problem} (${formatCount(count)} times).`);
    }
    const unseen = unknownPublishes - this.#confirmedUnknowns;
    if (unseen > 0) {
      const causes = Object.keys(totals.causes('publishFailures')).join(', ');
      doubts.push(
        `The fate of ${formatCount(unseen)} publishes is unknown (${causes}), so they could not be followed to viewers.`,
      );
    }
    const isTooShortForSilence = !published && (target.maxSilence ?? 0) >= durationMs;
    if (nowMs > durationMs && isTooShortForSilence && this.#newestSightingMs < durationMs) {
      doubts.push('Nothing shows that the target was alive at the end. Make the run longer than target.maxSilence.');
    }
    // A log tells its own events apart, and with several writers to a topic their timestamps need not be in its order.
    if (!logged && totals.all.counts.of('sequenceRestarts') > 0) {
      doubts.push("The target's sequences went back while its timestamps went on, so its events cannot be told apart.");
    }
    return doubts;
  }
}
