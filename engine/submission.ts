import { z } from 'zod';

/** All of a submission but its `data`, which is for the workload's rules. */
export const submissionSchema = z.strictObject({
  id: z.string().min(1).max(200),
  sentAt: z
    .number()
    .min(0)
    .default(() => Date.now()),
  data: z.unknown().refine((data) => data !== undefined, 'A submission needs data'),
  padding: z.string().optional(),
});
