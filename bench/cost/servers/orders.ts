import type { Cell } from '../cells.ts';
import type { Certificates } from '../certificates.ts';
import type { ServerCounts } from './server.ts';

/** What the harness tells a server process. Each order is answered with the counts, as is the start. */
export type Order = { type: 'counts' } | { type: 'dropAll' } | { type: 'broadcast'; seq: number; ts: number };

export interface ProcessSettings {
  readonly cell: Cell;
  readonly port: number;
  readonly certificates: Certificates | undefined;
}

export function processSettings(): ProcessSettings {
  return JSON.parse(process.argv.at(-1) ?? '');
}

/** Call it once the process listens. */
export function takeOrders(counts: ServerCounts, obey: (order: Order) => void): void {
  process.on('message', (order: Order) => {
    obey(order);
    process.send?.(counts);
  });
  process.send?.(counts);
}
