/** What the system must do after the healing that no viewer can see, such as filling a store that came back empty. */
export interface Rebuild {
  isDone(): Promise<boolean>;
  readonly giveUpAtMs: number;
}

/** One thing to break, with its healing step. */
export interface Fault {
  /** The name that reports show, such as `kill edge-2`. It holds no secret. */
  readonly name: string;
  /** The key that names its kind, such as `kill`. */
  readonly kind: string;
  readonly atMs: number;
  /** Until this time it waits for faults that were planned to be over before it, and are still healing. */
  readonly latestAtMs: number;
  /** The time from the start of `apply` until `heal` is called. */
  readonly forMs: number;
  /** Rejects if it could not be applied. `stopped` is aborted when the run is cut short. */
  apply(stopped: AbortSignal): Promise<void>;
  /**
   * Resolves once things are as they were. It is called after a failed `apply` and after an interrupt too. Rejects
   * if it could not heal, or if the fault turns out to have had no effect.
   */
  heal(): Promise<void>;
  /** The wait for it counts as part of the recovery. */
  readonly rebuild?: Rebuild | undefined;
}

/** What each kind of fault supplies. Its times come from the scenario. */
export type FaultAction = Pick<Fault, 'name' | 'apply' | 'heal'>;
