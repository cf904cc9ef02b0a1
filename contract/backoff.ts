/** How a viewer waits to try again where neither its scenario nor its protocol says. Times are in milliseconds. */
export const DEFAULT_BACKOFF = { base: 500, max: 10_000, jitter: 1 } as const;
