import { z } from 'zod';
import { epochMsOrNow } from '../../stack-api/requests.ts';
import { Rejection } from '../../stack-api/workload.ts';
import { isOpen, secondOf, weekOf } from './calendar.ts';
import type { RunFact } from './facts.ts';
import { MAX_SCORE, SECONDS } from './standing.ts';
import { readTicket } from './ticket.ts';

const MAX_POINTS_PER_SECOND = 5000;
/** How far ahead of the server's clock a player's may be. */
const MAX_SKEW_MS = 5000;

const name = z.string().regex(/^[\w-]{1,64}$/, 'It must be 1 to 64 letters, digits, hyphens and underscores.');

export const ticketRequestSchema = z.strictObject({ player: name, runId: name });
export const banSchema = z.strictObject({ player: name, sentAt: epochMsOrNow });
export const removalSchema = z.strictObject({ player: name, runId: name, sentAt: epochMsOrNow });
export const runSchema = z.strictObject({
  runId: name,
  ticket: z.string().max(200),
  score: z.int().min(0).max(MAX_SCORE, `The highest score is ${MAX_SCORE}.`),
  durationMs: z.int().min(1),
  endedAtMs: z.int().min(0),
  sentAt: epochMsOrNow,
});

export type Run = z.output<typeof runSchema>;

/** Gives a run as it is to be logged, or throws a `Rejection`. */
export function admitRun(run: Run, key: string, nowMs: number): RunFact {
  const { runId, score, durationMs, endedAtMs } = run;
  const { player, issuedAtMs } = readTicket(run.ticket, runId, key);
  if (score * 1000 > MAX_POINTS_PER_SECOND * durationMs)
    throw new Rejection(
      'score',
      `${score} points in ${durationMs / 1000} s is impossible: the most is ${MAX_POINTS_PER_SECOND} a second.`,
    );
  if (endedAtMs > nowMs + MAX_SKEW_MS) throw new Rejection('endedAtMs', 'The run ends in the future.');
  if (issuedAtMs + durationMs > nowMs + MAX_SKEW_MS)
    throw new Rejection('durationMs', 'The run is longer than the time since its ticket was issued.');
  // A run counts at the later of these two times, so that setting a clock back wins no tie and reopens no week.
  const countedAtMs = Math.max(endedAtMs, issuedAtMs + durationMs);
  const second = secondOf(countedAtMs);
  if (second < 0 || second >= SECONDS)
    throw new Rejection('endedAtMs', 'The boards cover January 2025 to January 2042.');
  const week = weekOf(countedAtMs);
  return { kind: 'run', player, runId, score, second, week: isOpen(week, nowMs) ? week : null, sentAt: run.sentAt };
}
