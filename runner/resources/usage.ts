/** What a component has used since it was last read. */
export interface Usage {
  /** Undefined where there is nothing to count from, as at the first reading. */
  readonly cpuMs: number | undefined;
  /** Resident now. */
  readonly memoryBytes: number;
  /** The part of that which is surely on this machine, and is not counted twice. */
  readonly localBytes: number;
  /** Whether it, or a lasting part of it, has begun anew, and so has let go of the memory that it held. */
  readonly hasRestarted: boolean;
}

/** Gives undefined for a component that is known not to be running. Rejects if it could not be read. */
export type ReadUsage = () => Promise<Usage | undefined>;

export function sumOfUsages(usages: readonly Usage[]): Usage {
  return usages.reduce((sum, { cpuMs, memoryBytes, localBytes, hasRestarted }) => ({
    cpuMs: sum.cpuMs === undefined || cpuMs === undefined ? undefined : sum.cpuMs + cpuMs,
    memoryBytes: sum.memoryBytes + memoryBytes,
    localBytes: sum.localBytes + localBytes,
    hasRestarted: sum.hasRestarted || hasRestarted,
  }));
}
