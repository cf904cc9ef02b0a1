import { z } from 'zod';
import { WICKET_KINDS } from './dismissals.ts';

const name = z.string().min(1).max(100);
/** Overthrows take a ball past six, but never this far. */
const runsOffOneBall = z.int().min(0).max(12);
const penaltyRuns = z.int().min(0).max(500);

const side = { innings: z.int().min(1), team: name };

const ballSchema = z.strictObject({
  type: z.literal('ball'),
  ...side,
  /** From 0. */
  over: z.int().min(0).max(999),
  /** From 1. The ball after a wide or no-ball has the same number. Umpires miscount, so it may pass six. */
  ball: z.int().min(1).max(20),
  batter: name,
  nonStriker: name,
  bowler: name,
  /** Off the bat. */
  runs: runsOffOneBall,
  extras: z
    .strictObject({
      wides: runsOffOneBall.optional(),
      noBalls: runsOffOneBall.optional(),
      byes: runsOffOneBall.optional(),
      legByes: runsOffOneBall.optional(),
      penalty: penaltyRuns.optional(),
    })
    .optional(),
  wickets: z
    .array(z.strictObject({ player: name, kind: z.enum(WICKET_KINDS) }))
    .max(11)
    .optional(),
  /** A four or six that was run, or came from overthrows. */
  nonBoundary: z.boolean().optional(),
  /** On a no-ball in a form of the game that has no free hits. */
  noFreeHit: z.boolean().optional(),
  superOver: z.boolean().optional(),
  /** What the side needs, and the innings' length in legal balls. It holds until another ball revises it. */
  target: z.strictObject({ runs: z.int().min(0), balls: z.int().min(0) }).optional(),
});

const correctionSchema = z.strictObject({
  type: z.literal('correction'),
  /** The sequence of the ball as it was first logged. */
  target: z.int().min(1),
  ball: ballSchema,
  reason: z.string().min(1).max(200),
  scorer: name,
});

/** Runs that belong to an innings and to no ball. */
const penaltySchema = z.strictObject({ type: z.literal('penalty'), ...side, runs: penaltyRuns });

/** An end that the balls do not show. */
const closeSchema = z.strictObject({
  type: z.literal('close'),
  ...side,
  reason: z.enum(['declared', 'forfeited', 'abandoned']),
});

export const matchEventSchema = z.discriminatedUnion('type', [
  ballSchema,
  correctionSchema,
  penaltySchema,
  closeSchema,
]);

export type MatchEvent = z.output<typeof matchEventSchema>;
export type Ball = z.output<typeof ballSchema>;
export type Correction = z.output<typeof correctionSchema>;
export type Close = z.output<typeof closeSchema>;
/** An event that can be folded with no knowledge of the ones before it. */
export type Play = Exclude<MatchEvent, Correction>;
