/** The name of the log. Each of its entries is a batch of facts. */
export const FACTS_LOG = 'runs';

interface Dated {
  readonly player: string;
  /** When the request was due, in epoch ms. Spectators' delivery age starts here. */
  readonly sentAt: number;
}

/** All that depends on a clock was decided before it was logged, so a replay at any later time agrees. */
export interface RunFact extends Dated {
  readonly kind: 'run';
  readonly runId: string;
  readonly score: number;
  /** When it counts as having ended, in whole seconds of the calendar. */
  readonly second: number;
  /** Null if its week had closed. */
  readonly week: number | null;
}

export type Fact =
  RunFact | (Dated & { readonly kind: 'ban' }) | (Dated & { readonly kind: 'removal'; readonly runId: string });

export const ALL_TIME = 'all-time';

export const weeklyBoard = (week: number): string => `week-${week}`;
