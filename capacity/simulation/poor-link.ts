import type { Link } from '../../contract/scenario.ts';
import type { Party } from './party.ts';
import type { World } from './world.ts';

export const isWithin = (span: Link['stall'], atMs: number): boolean =>
  span !== undefined && atMs >= span.at && atMs < span.at + span.for;

/** Sends so many bytes down a party's link, behind all that went before. Gives when they arrive. */
export function carry(world: World, party: Party, link: Link, bytes: number): number {
  let startMs = Math.max(world.nowMs, party.linkFreeAtMs);
  for (const span of [link.stall, link.silent, link.stall]) if (isWithin(span, startMs)) startMs = span!.at + span!.for;
  party.linkFreeAtMs = startMs + (1000 * bytes) / (link.bandwidth ?? Infinity);
  return party.linkFreeAtMs + (link.latency ?? 0) + (link.jitter ?? 0) * world.random();
}

/** How long a gateway lets an event go unread before it evicts the viewer: by its bound in time, or in bytes. */
export function patienceMs({ model }: World, party: Party): number {
  const { rules, costs, eventsPerSecond } = model;
  if (rules === undefined) return Infinity;
  const fullAfterMs = (1000 * rules.unread.bytes) / costs.eventBytes / eventsPerSecond;
  return Math.min(rules.unread.ms + party.draw * rules.pingWithinMs, fullAfterMs + rules.fullGraceMs);
}

/** When its link next drops its connection by itself, and for how long. */
export function nextHangUp(world: World, party: Party, { flap, silent }: Link): { atMs: number; awayMs: number } {
  const { nowMs } = world;
  const silenceEndMs = silent === undefined ? 0 : silent.at + silent.for;
  const afterSilence = { atMs: silenceEndMs > nowMs ? silenceEndMs : Infinity, awayMs: 0 };
  if (flap === undefined) return afterSilence;
  const firstMs = Math.max(flap.at, party.dueAtMs) + flap.every * party.draw;
  const atMs = firstMs + flap.every * Math.max(0, Math.floor((nowMs - firstMs) / flap.every + 1e-9) + 1);
  const isInTime = atMs < Math.min(world.model.plan.durationMs, party.leaveAtMs, afterSilence.atMs);
  return isInTime ? { atMs, awayMs: flap.for } : afterSilence;
}
