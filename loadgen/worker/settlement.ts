import { cohortOf } from '../plan/plan.ts';
import type { FinalPicture, ViewerExample } from './messages.ts';
import type { MeterParts } from './viewer-meter.ts';
import { JOIN, PHASE } from './viewer-table.ts';

const MAX_EXAMPLES = 10;
const MAX_RANGES = 10;

/** Closes the accounts of subscriptions, and gathers the pictures that they ended with. */
export class Settlement {
  readonly #parts: MeterParts;
  readonly #checksState: boolean;
  readonly #pictures = new Map<string, FinalPicture>();
  readonly #examples: ViewerExample[] = [];

  constructor(parts: MeterParts, checksState: boolean) {
    this.#parts = parts;
    this.#checksState = checksState;
  }

  close(subscription: number, atMs: number): void {
    const { plan, viewerPlan, table, ledger } = this.#parts;
    const viewer = viewerPlan.viewerOf[subscription]!;
    const stayed = ledger.untilMs(subscription) === Infinity;
    const missed = ledger.settle(subscription, atMs);
    const cohort = cohortOf(plan, viewerPlan.group[viewer]!, viewerPlan.endpoint[viewer]!);
    const topic = viewerPlan.topic[subscription]!;
    const example = { number: viewerPlan.number[viewer]!, cohort, topic, missed: missed.slice(0, MAX_RANGES) };
    if (missed.length > 0 && this.#examples.length < MAX_EXAMPLES) this.#examples.push(example);
    const sequence = table.sequence(subscription);
    // A topic that a viewer has only just switched to has no picture yet, and a failed switch is counted as that.
    const isBlank = plan.target.snapshot !== undefined && Number.isNaN(sequence);
    if (!this.#checksState || table.join[viewer] !== JOIN.joined || isBlank) return;

    const { digest } = table.picture(subscription);
    const key = `${cohort} ${topic} ${sequence} ${stayed} ${digest}`;
    const picture = this.#pictures.get(key) ?? { example, sequence, digest, stayed, viewers: 0 };
    picture.viewers++;
    this.#pictures.set(key, picture);
  }

  closeViewer(viewer: number, nowMs: number): void {
    const { viewerPlan, table } = this.#parts;
    for (const subscription of viewerPlan.subscriptionsOf(viewer))
      this.close(subscription, Math.min(nowMs, table.goneAtMs[viewer]!));
  }

  /** At the end of the run. Only what was published before `owedUntilMs` can be lost. */
  closeAll(nowMs: number, owedUntilMs: number): { pictures: FinalPicture[]; examples: ViewerExample[] } {
    const { viewerPlan, table, ledger } = this.#parts;
    for (let viewer = 0; viewer < viewerPlan.size; viewer++) {
      if (table.phase[viewer] === PHASE.notDue) continue;
      for (const subscription of viewerPlan.subscriptionsOf(viewer)) ledger.endBy(subscription, owedUntilMs);
      this.closeViewer(viewer, nowMs);
    }
    return { pictures: [...this.#pictures.values()], examples: this.#examples };
  }
}
