import type { Supervisor } from '../../../runner/processes/supervisor.ts';
import type { PortClaims } from '../../../stack/processes/ports.ts';
import type { Cell } from '../cells.ts';
import type { Certificates } from '../certificates.ts';

export interface ServerContext {
  readonly cell: Cell;
  readonly supervisor: Supervisor;
  readonly ports: PortClaims;
  readonly certificates: Certificates | undefined;
}

/** Totals since the server started. */
export interface ServerCounts {
  opened: number;
  snapshots?: number;
  sent?: number;
  /** Events that came to `/publish`. */
  published?: number;
}

export interface Server {
  /** The processes that fan out, whose CPU is the server's. */
  readonly pids: readonly number[];
  readonly ports: readonly number[];
  /** One for each port. They may hold `{{topic}}`. */
  readonly urls: readonly string[];
  readonly snapshotUrls?: readonly string[];
  /** What a scenario's target needs for this server besides. */
  readonly target?: Record<string, unknown>;
  counts(): Promise<ServerCounts>;
  /** One event on each topic. */
  broadcast(sequence: number, sentAtMs: number): Promise<unknown>;
  dropAll?(): Promise<unknown>;
  /** For what the supervisor does not end. */
  close?(): Promise<void>;
}
