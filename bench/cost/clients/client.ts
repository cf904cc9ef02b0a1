import type { ChildProcess } from 'node:child_process';
import type { Cell } from '../cells.ts';
import type { Server } from '../servers/server.ts';

/** No client stays longer, whatever becomes of the harness. */
export const STAY_SECONDS = 900;
/** After a drop, a viewer comes back at a random time within this long. */
export const RECONNECT_WITHIN_MS = 2000;

export interface Setting {
  readonly cell: Cell;
  readonly server: Server;
  readonly caFile: string | undefined;
  /** The Node that runs the client, which need not be the one that runs the server. */
  readonly nodePath: string;
}

/** One process's share of a cell. */
export interface Job extends Setting {
  /** Among the client's processes. */
  readonly index: number;
  /** Its own scratch folder, and its working directory. */
  readonly dir: string;
  readonly viewers: number;
  /** How long it waits once started, so that starting is not taken for joining. */
  readonly leadMs: number;
  readonly joinOverMs: number;
}

export interface Command {
  readonly argv: readonly string[];
  readonly env?: Record<string, string>;
}

export interface Count {
  readonly received: number;
  /** Events lost, repeated, out of order, misrouted or corrupted. */
  readonly faults: number;
}

export type Presence = { readonly version: string } | { readonly missing: string };

export interface Client {
  /** It starts as many processes as the open-file limit calls for. The harness does that for the others. */
  readonly splitsItself?: boolean;
  find(): Presence;
  /** Why it cannot express a cell. */
  cannot?(cell: Cell): string | undefined;
  /** Writes what the process needs into `job.dir`. */
  prepare(job: Job): Command;
  /** Its own account of what it got, asked for once all is measured. */
  count?(job: Job, child: ChildProcess): Promise<Count>;
}
