import type { z } from 'zod';
import { messageOf } from '../contract/errors.ts';
import { Rejection } from '../contract/workload.ts';
import { Refusal } from './refusal.ts';

const MAX_BODY_BYTES = 256 * 1024;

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

/** Rejects with the first field that does not fit the schema. */
export async function readBody<Body>(body: AsyncIterable<Buffer>, schema: z.ZodType<Body>): Promise<Body> {
  const parsed = schema.safeParse(await readJson(body));
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const path = [...(issue?.path ?? []), ...(issue?.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [])];
  throw new Rejection(path.join('.') || 'body', issue?.message ?? 'Invalid input');
}
