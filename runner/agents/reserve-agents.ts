import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { createInbox, type NatsConnection } from '@nats-io/transport-node';
import { StartError } from '../../contract/errors.ts';
import { formatMs } from '../../contract/format.ts';
import { parseJson } from '../../loadgen/reading/fields.ts';
import { identitySchema, type Offer, offerSchema, RESERVED, type Reservation, SUBJECTS } from './messages.ts';
import { ReservedAgent } from './reserved-agent.ts';

const DISCOVER_EVERY_MS = 200;
const RESERVE_WITHIN_MS = 5000;

export interface AgentRequest {
  readonly agents: number;
  readonly version: string;
  readonly waitMs: number;
  readonly signal?: AbortSignal | undefined;
  /** Called when too few are free, and again whenever that changes. */
  onWait?(state: string): void;
}

/** Reserves all of them or none, so that two controllers cannot each hold half of the agents that both need. */
async function reserveAll(nats: NatsConnection, offers: readonly Offer[], version: string): Promise<ReservedAgent[]> {
  const reserved: ReservedAgent[] = [];
  for (const offer of offers) {
    const reservation: Reservation = { version, lineId: randomUUID() };
    const reply = await nats
      .request(SUBJECTS.reserve(offer.id), JSON.stringify(reservation), { timeout: RESERVE_WITHIN_MS })
      .catch(() => undefined);
    if (reply?.string() !== RESERVED) {
      for (const agent of reserved) agent.release();
      return [];
    }
    reserved.push(new ReservedAgent(nats, offer, reservation.lineId));
  }
  return reserved;
}

/** Waits for enough free agents of this version, and takes them for this controller alone. */
export async function reserveAgents(nats: NatsConnection, request: AgentRequest): Promise<ReservedAgent[]> {
  const { agents, version, waitMs, signal } = request;
  const offers = new Map<string, Offer>();
  const mismatches = new Set<string>();
  let refusal = '';
  const inbox = nats.subscribe(createInbox(), {
    callback(error, message) {
      if (error) {
        refusal = ` NATS said: ${error.message}.`;
        return;
      }
      const said = parseJson(message.string());
      const identity = identitySchema.safeParse(said).data;
      const offer = offerSchema.safeParse(said).data;
      if (offer?.version === version) offers.set(offer.id, offer);
      else if (identity)
        mismatches.add(` ${identity.name} is refused: it runs Grandstand ${identity.version}, not ${version}.`);
    },
  });
  const deadlineMs = performance.now() + waitMs;
  let lastState = '';
  try {
    for (;;) {
      if (nats.isClosed()) throw new StartError('The connection to NATS was lost while waiting for agents.');
      nats.publish(SUBJECTS.discover, '', { reply: inbox.getSubject() });
      await sleep(DISCOVER_EVERY_MS, undefined, { signal });
      if (offers.size >= agents) {
        // All controllers ask in one order, so of two that want the same agents, one gets them all.
        const chosen = [...offers.values()].sort((a, b) => (a.id < b.id ? -1 : 1)).slice(0, agents);
        const reserved = await reserveAll(nats, chosen, version);
        if (reserved.length > 0)
          return reserved.sort((a, b) => a.offer.name.localeCompare(b.offer.name, 'en', { numeric: true }));
        offers.clear();
      }
      const state = `${offers.size} of ${agents} agents are free.${[...mismatches].join('')}${refusal}`;
      if (performance.now() > deadlineMs) {
        throw new StartError(
          `After ${formatMs(waitMs)}, ${state} Start more with "grandstand agent", or wait longer with --agents-wait.`,
        );
      }
      if (state !== lastState) request.onWait?.(state);
      lastState = state;
    }
  } finally {
    inbox.unsubscribe();
  }
}
