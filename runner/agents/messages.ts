/** What a controller and an agent say to each other over NATS. */

import { z } from 'zod';
import type { FromWorker, ToWorker } from '../../loadgen/worker/messages.ts';
import type { Destination, LookedUp } from '../targets/look-up.ts';

/** A server's permissions may list these subjects, so they keep the names that they were released with. */
export const SUBJECTS = {
  /** Every free agent answers with its offer. */
  discover: 'grandstand.agents.roll-call',
  reserve: (agentId: string): string => `grandstand.agents.hire.${agentId}`,
  toAgent: (lineId: string): string => `grandstand.agents.line.${lineId}.down`,
  toController: (lineId: string): string => `grandstand.agents.line.${lineId}.up`,
} as const;

/** An id becomes part of a subject, where a dot or a wildcard would change the meaning. */
const id = z.string().regex(/^[\w-]{1,64}$/);

/** The part of an offer that no version may change, so that a mismatch can be named. Offers and reservations are JSON. */
export const identitySchema = z.object({ id, name: z.string().max(200), version: z.string().max(200) });

export const offerSchema = identitySchema.extend({
  /** Identifies the host. It is the same for all processes that share a loopback interface. */
  host: z.string(),
  platform: z.string(),
  cores: z.number().positive(),
  memoryBytes: z.number().positive(),
  openFiles: z.number().positive(),
  sourcePorts: z.number().positive(),
  allowsCode: z.boolean(),
});
export type Offer = z.infer<typeof offerSchema>;

export const reservationSchema = z.object({ version: z.string(), lineId: id });
export type Reservation = z.infer<typeof reservationSchema>;
export const RESERVED = 'reserved';

export interface ModuleSource {
  readonly extension: string;
  readonly text: string;
}

/** `worker` is the worker's index in the whole run, and not on its agent. */
export type ToAgent =
  | { readonly type: 'ping'; readonly sentAtMs: number }
  | { readonly type: 'lookUp'; readonly id: number; readonly destination: Destination }
  | { readonly type: 'module'; readonly source: ModuleSource }
  | { readonly type: 'worker'; readonly worker: number; readonly message: ToWorker };

export type FromAgent =
  | { readonly type: 'pong'; readonly sentAtMs: number; readonly machineMs: number; readonly epochMs: number }
  | { readonly type: 'worker'; readonly worker: number; readonly message: FromWorker }
  | { readonly type: 'lookedUp'; readonly id: number; readonly answer: LookedUp }
  | { readonly type: 'output'; readonly worker: number; readonly line: string }
  | { readonly type: 'ended'; readonly worker: number; readonly how: string };
