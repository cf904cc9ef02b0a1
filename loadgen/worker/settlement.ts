import { MOST_EXAMPLES } from '../../contract/evidence.ts';
import { cohortOf } from '../plan/plan.ts';
import { mayBeHarmless } from '../tally/corruption.ts';
import type { FinalPicture, ViewerExample } from './messages.ts';
import type { MeterParts, ViewerMeter } from './viewer-meter.ts';
import { JOIN, PHASE } from './viewer-table.ts';

const MAX_RANGES = 10;
/** Only the controller can tell which pictures are wrong. The workers together name about so many of their holders. */
const MOST_HOLDERS_IN_RUN = 200_000;

type SettlementParts = MeterParts & { readonly meter: ViewerMeter };

/** Closes the accounts of subscriptions, and gathers the pictures that they ended with and those that were wronged. */
export class Settlement {
  readonly #parts: SettlementParts;
  readonly #checksState: boolean;
  readonly #pictures = new Map<string, FinalPicture>();
  readonly #wronged: ViewerExample[] = [];
  /** These only lacked a key, which the server may leave out for everyone. They must not crowd out the others. */
  readonly #perhapsWronged: ViewerExample[] = [];
  #holdersLeft: number;

  constructor(parts: SettlementParts, checksState: boolean) {
    this.#parts = parts;
    this.#checksState = checksState;
    this.#holdersLeft = MOST_HOLDERS_IN_RUN / parts.plan.workers;
  }

  close(subscription: number, atMs: number): void {
    const { plan, viewerPlan, table, ledger, meter } = this.#parts;
    const viewer = viewerPlan.viewerOf[subscription]!;
    const stayed = ledger.untilMs(subscription) === Infinity;
    const missed = ledger.settle(subscription, atMs);
    const wrongs = ledger.wrongs.take(subscription);
    const cohort = cohortOf(plan, viewerPlan.group[viewer]!, viewerPlan.endpoint[viewer]!);
    const topic = viewerPlan.topic[subscription]!;
    const failedToJoin = table.join[viewer] === JOIN.failed && subscription === viewerPlan.firstSubscription[viewer];
    const example = (): ViewerExample => ({
      number: viewerPlan.number[viewer]!,
      cohort,
      topic,
      dueAtMs: Math.round(viewerPlan.dueAtMs[viewer]!),
      missed: missed.slice(0, MAX_RANGES),
      wrongs,
      failedToJoin,
      ...meter.stories.of(viewer),
    });
    if (wrongs !== undefined || failedToJoin) {
      const isSure = failedToJoin || !Object.keys(wrongs ?? {}).every(mayBeHarmless);
      const list = isSure ? this.#wronged : this.#perhapsWronged;
      if (list.length < MOST_EXAMPLES) list.push(example());
    }
    const sequence = table.sequence(subscription);
    // A topic that a viewer has only just switched to has no picture yet, and a failed switch is counted as that.
    const isBlank = plan.target.snapshot !== undefined && Number.isNaN(sequence);
    if (!this.#checksState || table.join[viewer] !== JOIN.joined || isBlank) return;

    const { digest } = table.picture(subscription);
    const key = `${cohort} ${topic} ${sequence} ${stayed} ${digest}`;
    const picture = this.#pictures.get(key) ?? { cohort, topic, examples: [], sequence, digest, stayed, viewers: 0 };
    if (picture.viewers++ === 0 || (picture.examples.length < MOST_EXAMPLES && this.#holdersLeft-- > 0))
      picture.examples.push(example());
    this.#pictures.set(key, picture);
  }

  closeViewer(viewer: number, nowMs: number): void {
    const { viewerPlan, table, meter } = this.#parts;
    for (const subscription of viewerPlan.subscriptionsOf(viewer))
      this.close(subscription, Math.min(nowMs, table.goneAtMs[viewer]!));
    meter.stories.forget(viewer);
  }

  /** At the end of the run. Only what was published before `owedUntilMs` can be lost. */
  closeAll(nowMs: number, owedUntilMs: number): { pictures: FinalPicture[]; examples: ViewerExample[] } {
    const { viewerPlan, table, ledger } = this.#parts;
    for (let viewer = 0; viewer < viewerPlan.size; viewer++) {
      if (table.phase[viewer] === PHASE.notDue) continue;
      for (const subscription of viewerPlan.subscriptionsOf(viewer)) ledger.endBy(subscription, owedUntilMs);
      this.closeViewer(viewer, nowMs);
    }
    return { pictures: [...this.#pictures.values()], examples: [...this.#wronged, ...this.#perhapsWronged] };
  }
}
