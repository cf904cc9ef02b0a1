/** What the protocols that are one HTTP request share. */

import type { z } from 'zod';
import type { ProtocolHost } from '../../contract/protocol.ts';
import type { SchemaTools } from './definition.ts';

export interface RequestOptions {
  method?: 'GET' | 'POST' | 'PUT' | undefined;
  body?: string | undefined;
}

export interface WrittenRequestOptions {
  method?: RequestOptions['method'];
  body?: string | Record<string, unknown> | undefined;
}

type Optional<Key extends keyof RequestOptions> = z.ZodOptional<
  z.ZodType<NonNullable<RequestOptions[Key]>, NonNullable<WrittenRequestOptions[Key]>>
>;

export function requestOptions({ z }: SchemaTools): { method: Optional<'method'>; body: Optional<'body'> } {
  const mapping = z.record(z.string(), z.unknown()).transform((value) => JSON.stringify(value));
  return {
    method: z
      .enum(['GET', 'POST', 'PUT'])
      .optional()
      .describe('For SSE and long polls. Default GET, or POST with a body.'),
    body: z.union([z.string(), mapping]).optional().describe('For SSE and long polls. A mapping is sent as JSON.'),
  };
}

export function* requestProblems({ method, body }: RequestOptions): Generator<[string, string]> {
  if (method === 'GET' && body !== undefined)
    yield ['body', 'cannot be sent with GET: take out the method or the body'];
}

export function requestOf(host: ProtocolHost<RequestOptions>): {
  method: string;
  body: ((viewer: number) => string) | undefined;
} {
  const { method, body, headers } = host.settings;
  const isForm = Object.entries(headers).some((header) => /^content-type,.*urlencoded/i.test(header.join()));
  if (body === undefined) return { method: method ?? 'GET', body };
  return { method: method ?? 'POST', body: host.template(body, isForm ? 'url' : 'json') };
}
