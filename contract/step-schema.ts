import { z } from 'zod';
import { pathName } from './load-schema.ts';
import type { StepFunction } from './steps.ts';
import { code, fieldPath, headers, matcher, messageText } from './target-schema.ts';

const capture = z.record(z.string(), fieldPath).optional();
const awaited = z.union([z.string().min(1), matcher]);
const send = messageText.describe('The message. A mapping is sent as JSON.');

const http = z.strictObject({
  url: z.string().describe('The URL to call.'),
  method: z.string().optional().describe('The HTTP method. POST with a body or a form, and GET without.'),
  headers,
  body: messageText.optional().describe('The request body. A mapping is sent as JSON.'),
  form: z
    .record(z.string(), z.union([z.string(), z.number().transform(String)]))
    .optional()
    .describe('Fields to send as a web form does, in place of a body.'),
  status: z.int().min(200).max(599).optional().describe('The status that means success. Default any 2xx.'),
});

const step = z.strictObject({
  name: pathName.optional().describe('Budgets name it as requests.<name>. Default step-1, step-2 and so on.'),
  http: http.optional().describe("Make a request, with the viewer's cookies."),
  expect: awaited.optional().describe('Wait for a message with this whole text, or with these values at these paths.'),
  send: send.optional(),
  capture: capture.describe('New placeholders, and the path in the reply or the message at which each is read.'),
});

const reply = z.strictObject({
  to: awaited.describe('The whole text of the message, or dotted paths and the value that it has at each.'),
  capture: capture.describe('Placeholders for this reply, and the path in the message at which each is read.'),
  send,
});

/** The keys of `target` by which viewers log in and stay in. */
export const loginKeys = {
  accounts: z
    .string()
    .optional()
    .describe('A CSV file with a row for each viewer. Its columns fill {{account.<name>}}.'),
  shareAccounts: z.boolean().optional().describe('Let viewers share accounts if there are too few. Default false.'),
  steps: z
    .array(z.union([z.literal('connect'), step, code<StepFunction>()]))
    .optional()
    .describe('What a viewer does for each connection, before it subscribes.'),
  replies: z.array(reply).optional().describe("A viewer's answers to messages from the server, such as pings."),
};

export type Reply = z.output<typeof reply>;
