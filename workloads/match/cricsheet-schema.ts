import { z } from 'zod';
import { WICKET_KINDS } from './dismissals.ts';

// The parts of Cricsheet's JSON format that bear on the score. Other keys are ignored.

const runs = z.int().min(0);

const deliverySchema = z
  .object({
    batter: z.string(),
    non_striker: z.string(),
    bowler: z.string(),
    runs: z.object({ batter: runs, total: runs, non_boundary: z.boolean().optional() }),
    // Strict, since a kind of extra that was passed over would be runs missing from the total.
    extras: z
      .strictObject({
        wides: runs.optional(),
        noballs: runs.optional(),
        byes: runs.optional(),
        legbyes: runs.optional(),
        penalty: runs.optional(),
      })
      .optional(),
    wickets: z.array(z.object({ player_out: z.string(), kind: z.enum(WICKET_KINDS) })).optional(),
  })
  .refine(
    ({ runs, extras }) => runs.total === Object.values(extras ?? {}).reduce((sum, extra) => sum + extra, runs.batter),
    { path: ['runs', 'total'], message: "It is not the batter's runs plus the extras" },
  );

const inningsSchema = z.object({
  team: z.string(),
  overs: z.array(z.object({ over: z.int(), deliveries: z.array(deliverySchema) })).default([]),
  penalty_runs: z.object({ pre: runs.optional(), post: runs.optional() }).optional(),
  declared: z.boolean().optional(),
  forfeited: z.boolean().optional(),
  super_over: z.boolean().optional(),
  /** `overs` is in cricket's notation: 12.3 is twelve overs and three balls. */
  target: z.object({ runs: runs.optional(), overs: z.number().optional() }).optional(),
});

export const cricsheetSchema = z.object({
  info: z.object({ match_type: z.string().optional(), balls_per_over: z.int().min(1).default(6) }).prefault({}),
  innings: z.array(inningsSchema).min(1, 'The match has no innings'),
});

export type Cricsheet = z.output<typeof cricsheetSchema>;
export type CricsheetInnings = z.output<typeof inningsSchema>;
export type CricsheetDelivery = z.output<typeof deliverySchema>;
