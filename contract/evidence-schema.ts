/** The parts of a result that say whom a failure wronged, on which topics, and when. */

import { z } from 'zod';
import { time } from './figure-schema.ts';

const count = z.number();
const moment = z.number().meta({ unit: 'ms' });

export const spanSchema = z.object({ from: moment, until: moment });

/** How often one thing went wrong, and when the first and the last of those events were due. */
const occurrences = spanSchema.extend({ count }).optional();
const setback = z.object({ at: moment, cause: z.string() });

/** One wronged subscription. Older results have only the fields up to `wrongState`. */
export const exampleSchema = z.object({
  viewer: count,
  group: z.string(),
  /** Where it ended. */
  gateway: z.string(),
  topic: z.string(),
  /** The first few inclusive ranges of sequences. */
  missed: z.array(z.tuple([count, count])),
  wrongState: z.boolean(),
  wrongs: z
    .object({
      lost: occurrences,
      duplicated: occurrences,
      reordered: occurrences,
      /** `topic` is that of the first such event. */
      misrouted: spanSchema.extend({ count, topic: z.string().optional() }).optional(),
      corrupted: occurrences,
    })
    .default({}),
  failedToJoin: z.boolean().default(false),
  /** When it was due to join. */
  dueAt: moment.optional(),
  joined: z.object({ at: moment, gateway: z.string() }).optional(),
  cutCount: count.default(0),
  /** The first few times that it was cut off. `backAt` is null if it was never live again. */
  cuts: z.array(setback.extend({ backAt: time })).default([]),
  /** Its last failure to connect or to get a snapshot. */
  refusal: setback.optional(),
});

const topicFigures = z.object({
  name: z.string(),
  expected: count,
  lost: count,
  duplicated: count,
  reordered: count,
  /** Events of this topic that came to viewers who did not hold it. */
  misrouted: count,
  corrupted: count,
  wrongState: count,
  meanArrivedAge: time,
  maxArrivedAge: time,
});

export const topicsSchema = z.object({
  count,
  /** How many of them had anything go wrong. */
  wronged: count,
  /** Those where most went wrong come first, and then the slowest. */
  worst: z.array(topicFigures),
});

export type Example = z.infer<typeof exampleSchema>;
export type TopicFigures = z.infer<typeof topicFigures>;
export type Topics = z.infer<typeof topicsSchema>;
