/** A Monday at 00:00 UTC. Weeks and the tie-break's seconds both count from it. */
export const ORIGIN_EPOCH_MS = Date.UTC(2025, 0, 6);
export const WEEK_MS = 7 * 24 * 3_600_000;
export const GRACE_MS = 5 * 60_000;

export const secondOf = (epochMs: number): number => Math.floor((epochMs - ORIGIN_EPOCH_MS) / 1000);

export const weekOf = (epochMs: number): number => Math.floor((epochMs - ORIGIN_EPOCH_MS) / WEEK_MS);

export const isOpen = (week: number, nowMs: number): boolean =>
  nowMs <= ORIGIN_EPOCH_MS + (week + 1) * WEEK_MS + GRACE_MS;
