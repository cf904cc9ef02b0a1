import type { Capacity } from '../capacity-schema.ts';
import type { CostLevel } from '../simulation/unit-costs.ts';

/** The kernel's memory for one idle TCP socket on Linux, which a process's resident memory does not show. */
export const KERNEL_BYTES_PER_SOCKET = 4000;

/** What a gateway holds with no viewer, and for each one. It is undefined if that was not measured. */
export function memoryOf(
  { calibration }: Capacity,
  level: CostLevel,
): { idleBytes: number; eachBytes: number } | undefined {
  const { idleMemoryBytes, memoryPerViewerBytes } = calibration.target;
  if (idleMemoryBytes === null || memoryPerViewerBytes === null) return undefined;
  return { idleBytes: idleMemoryBytes[level], eachBytes: memoryPerViewerBytes[level] + KERNEL_BYTES_PER_SOCKET };
}
