import type { Plan } from '../plan/plan.ts';
import type { Successor, ViewerPlan } from '../plan/viewer-plan.ts';

/**
 * Many servers end a session when its account logs in again. So a replacement that is given the account of a viewer
 * that is still leaving is due only once that viewer has gone, and the wait is no part of its join.
 */
export class AccountHandovers {
  readonly #viewerPlan: ViewerPlan;
  readonly #accounts: number;
  /** By row: the viewer that is leaving with it, and the replacement that waits for it. */
  readonly #leaving = new Map<number, { readonly leaver: number; successor?: Successor }>();

  static for({ target: { accounts } }: Plan, viewerPlan: ViewerPlan): AccountHandovers | undefined {
    return accounts && !accounts.areShared ? new AccountHandovers(viewerPlan, accounts.rows.length) : undefined;
  }

  private constructor(viewerPlan: ViewerPlan, accounts: number) {
    this.#viewerPlan = viewerPlan;
    this.#accounts = accounts;
  }

  /** Call it when a viewer is due to leave. True if its replacement must wait. */
  holds(leaver: number, successor: Successor): boolean {
    this.#leaving.set(this.#rowOf(leaver), { leaver });
    const handover = this.#leaving.get(successor.number % this.#accounts);
    if (handover !== undefined) handover.successor = successor;
    return handover !== undefined;
  }

  /** Gives the replacement that was waiting for this viewer's account. */
  release(leaver: number, nowMs: number): Successor | undefined {
    const handover = this.#leaving.get(this.#rowOf(leaver));
    if (handover?.leaver !== leaver) return undefined;
    this.#leaving.delete(this.#rowOf(leaver));
    return handover.successor && { ...handover.successor, dueAtMs: nowMs };
  }

  /** Whether any replacement may still be waiting. */
  get isBusy(): boolean {
    return this.#leaving.size > 0;
  }

  #rowOf(viewer: number): number {
    return this.#viewerPlan.number[viewer]! % this.#accounts;
  }
}
