import { createHmac, timingSafeEqual } from 'node:crypto';
import { Rejection } from '../../stack-api/workload.ts';

/** The server's signed statement that a player began a run at a certain time. */
export interface Ticket {
  readonly runId: string;
  readonly player: string;
  readonly issuedAtMs: number;
}

/**
 * The key comes from the seed and is no secret, so that the driver can sign tickets for runs that began before the
 * test.
 */
export const ticketKeyOf = (seed: number): string => `tickets-${seed}`;

export function signTicket({ runId, player, issuedAtMs }: Ticket, key: string): string {
  const claim = `${player}.${issuedAtMs}`;
  return `${claim}.${createHmac('sha256', key).update(`${runId}.${claim}`).digest('base64url')}`;
}

export function readTicket(text: string, runId: string, key: string): Ticket {
  const [player = '', issuedAt] = text.split('.', 2);
  const ticket = { runId, player, issuedAtMs: Number(issuedAt) };
  const [given, signed] = [Buffer.from(text), Buffer.from(signTicket(ticket, key))];
  if (given.length !== signed.length || !timingSafeEqual(given, signed))
    throw new Rejection('ticket', 'The server did not sign this ticket for this run id.', 403);
  return ticket;
}
