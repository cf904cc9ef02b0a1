import type { Link } from '../../contract/scenario.ts';
import type { SimulationState } from './simulation-state.ts';
import type { ViewerBatch } from './viewer-batch.ts';

export const isWithin = (span: Link['stall'], atMs: number): boolean =>
  span !== undefined && atMs >= span.at && atMs < span.at + span.for;

/** Sends so many bytes down a batch's link, behind all that went before. Gives when they arrive. */
export function carry(sim: SimulationState, batch: ViewerBatch, link: Link, bytes: number): number {
  let startMs = Math.max(sim.nowMs, batch.linkFreeAtMs);
  for (const span of [link.stall, link.silent, link.stall]) if (isWithin(span, startMs)) startMs = span!.at + span!.for;
  batch.linkFreeAtMs = startMs + (1000 * bytes) / (link.bandwidth ?? Infinity);
  return batch.linkFreeAtMs + (link.latency ?? 0) + (link.jitter ?? 0) * sim.random();
}

/** How long a gateway lets an event go unread before it evicts the viewer: by its bound in time, or in bytes. */
export function evictAfterMs({ model }: SimulationState, batch: ViewerBatch): number {
  const { rules, costs, eventsPerSecond } = model;
  if (rules === undefined) return Infinity;
  const fullAfterMs = (1000 * rules.unread.bytes) / costs.eventBytes / eventsPerSecond;
  return Math.min(rules.unread.ms + batch.draw * rules.pingWithinMs, fullAfterMs + rules.fullGraceMs);
}

/** Gives when a batch's link next drops the connection by itself, and for how long. */
export function nextHangUp(
  sim: SimulationState,
  batch: ViewerBatch,
  { flap, silent }: Link,
): { atMs: number; awayMs: number } {
  const { nowMs } = sim;
  const silenceEndMs = silent === undefined ? 0 : silent.at + silent.for;
  const afterSilence = { atMs: silenceEndMs > nowMs ? silenceEndMs : Infinity, awayMs: 0 };
  if (flap === undefined) return afterSilence;
  const firstMs = Math.max(flap.at, batch.dueAtMs) + flap.every * batch.draw;
  const atMs = firstMs + flap.every * Math.max(0, Math.floor((nowMs - firstMs) / flap.every + 1e-9) + 1);
  const isInTime = atMs < Math.min(sim.model.plan.durationMs, batch.leaveAtMs, afterSilence.atMs);
  return isInTime ? { atMs, awayMs: flap.for } : afterSilence;
}
