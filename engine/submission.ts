import { z } from 'zod';
import { messageOf } from '../contract/errors.ts';
import { Rejection } from '../contract/workload.ts';
import { Refusal } from './refusal.ts';
import type { TimedSubmission } from './topic.ts';

const MAX_BODY_BYTES = 256 * 1024;

const submissionSchema = z.strictObject({
  id: z.string().min(1).max(200),
  sentAt: z
    .number()
    .min(0)
    .default(() => Date.now()),
  data: z.unknown().refine((data) => data !== undefined, 'A submission needs data'),
  padding: z.string().optional(),
});

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** An oversized body is read to its end and thrown away, since a client that is cut off never sees the answer. */
async function readJson(body: AsyncIterable<Buffer>): Promise<unknown> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of body) {
      bytes += chunk.length;
      if (bytes <= MAX_BODY_BYTES) chunks.push(chunk);
    }
    if (bytes <= MAX_BODY_BYTES) return JSON.parse(utf8.decode(Buffer.concat(chunks)));
  } catch (error) {
    throw new Refusal(400, 'body', `The body is not JSON in UTF-8: ${messageOf(error)}`);
  }
  throw new Refusal(413, 'body', `The body has ${bytes} bytes, and the limit is ${MAX_BODY_BYTES}.`);
}

/** Checks all of a submission but its `data`, which is for the workload's rules. */
export async function readSubmission(body: AsyncIterable<Buffer>): Promise<TimedSubmission> {
  const parsed = submissionSchema.safeParse(await readJson(body));
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const field = issue?.code === 'unrecognized_keys' ? issue.keys[0] : issue?.path[0];
  throw new Rejection(String(field ?? 'body'), issue?.message ?? 'Invalid input');
}
