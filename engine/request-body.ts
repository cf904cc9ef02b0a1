import type { Readable } from 'node:stream';
import type { z } from 'zod';
import { messageOf } from '../contract/errors.ts';
import { Rejection } from '../stack-api/workload.ts';
import { Refusal } from './refusal.ts';

const MAX_BODY_BYTES = 256 * 1024;

const utf8 = new TextDecoder('utf-8', { fatal: true });

/**
 * An oversized body is read to its end and thrown away, since a client that is cut off never sees the answer. Listeners
 * cost far less for each request than the stream's iterator.
 */
function readBytes(body: Readable): Promise<{ chunks: Buffer[]; bytes: number }> {
  return new Promise((resolve, reject) => {
    if (body.destroyed) return reject(new Error('it was cut short'));
    const read = { chunks: [] as Buffer[], bytes: 0 };
    body.on('data', (chunk: Buffer) => {
      read.bytes += chunk.length;
      if (read.bytes <= MAX_BODY_BYTES) read.chunks.push(chunk);
    });
    body.on('end', () => resolve(read));
    body.on('error', reject);
  });
}

async function readJson(body: Readable): Promise<unknown> {
  let bytes: number;
  try {
    const read = await readBytes(body);
    const { chunks } = read;
    bytes = read.bytes;
    if (bytes <= MAX_BODY_BYTES)
      return JSON.parse(utf8.decode(chunks.length === 1 ? chunks[0] : Buffer.concat(chunks)));
  } catch (error) {
    throw new Refusal(400, 'body', `The body is not JSON in UTF-8: ${messageOf(error)}`);
  }
  throw new Refusal(413, 'body', `The body has ${bytes} bytes, and the limit is ${MAX_BODY_BYTES}.`);
}

/** Rejects with the first field that does not fit the schema. */
export async function readBody<Body>(body: Readable, schema: z.ZodType<Body>): Promise<Body> {
  const parsed = schema.safeParse(await readJson(body));
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const path = [...(issue?.path ?? []), ...(issue?.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [])];
  throw new Rejection(path.join('.') || 'body', issue?.message ?? 'Invalid input');
}
