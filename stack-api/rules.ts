/**
 * A workload's rules, as the engine runs them for each topic. Pure: no method changes its arguments. The engine keeps
 * no history, so `admit` and `advance` get an empty one unless `needsHistory` asks for it.
 */
export interface Rules<State = unknown, Data = unknown> {
  /** Whether a submission's data, or an event's, refers to earlier events. Each that does may cost a read of the log. */
  needsHistory?(input: unknown): boolean;
  /** Validates a submission's data against the topic so far, and returns it as it is to be logged. Throws a `Rejection`. */
  admit(input: unknown, state: State, history: readonly Data[]): Data;
  /** The incremental fold. A `history` that was asked for already ends with `data`. */
  advance(state: State, data: Data, history: readonly Data[]): State;
  /** The full fold, which is the authority. Given its result for earlier events, it goes on with ones that need no history. */
  fold(events: readonly Data[], earlier?: State): State;
}
