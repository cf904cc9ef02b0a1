/** What a gateway or the engine tells the process that started it, about four times a second if there is news. */
export interface ComponentReport {
  /** The `viewer` label of each viewer evicted as too slow since the last report. */
  evicted?: string[];
  /** The most bytes that any one viewer has had unread, the kernel's buffers included, since the process started. */
  peakUnreadBytes?: number;
  /** How often, since the last report, the incremental fold differed from the full one. */
  foldDivergences?: number;
  /** Since the last report: input events accepted, live messages that came from NATS, and events sent to viewers. */
  inputs?: number;
  betweenServers?: number;
  toViewers?: number;
  /** Since the last report, by the check's name. A sample that is true adds 1 to the sum. */
  checks?: Record<string, { samples: number; sum: number }>;
}
