import type { Readable } from 'node:stream';
import { messageOf } from '../contract/errors.ts';
import { Rejection } from '../stack-api/workload.ts';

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

export async function readJson(body: Readable): Promise<unknown> {
  try {
    const { chunks, bytes } = await readBytes(body);
    if (bytes > MAX_BODY_BYTES)
      throw new Rejection('body', `The body has ${bytes} bytes, and the limit is ${MAX_BODY_BYTES}.`, 413);
    return JSON.parse(utf8.decode(chunks.length === 1 ? chunks[0] : Buffer.concat(chunks)));
  } catch (error) {
    if (error instanceof Rejection) throw error;
    throw new Rejection('body', `The body is not JSON in UTF-8: ${messageOf(error)}`, 400);
  }
}
