import { z } from 'zod';
import { CHECK_KINDS } from './driver.ts';
import { PATH_NAME, PATH_NAME_RULE } from './path-name.ts';
import { count, endMs, perSecond, positiveTimeMs, startMs } from './quantity-schemas.ts';
import { headers, messageText } from './target-schema.ts';

export const pathName = z.string().regex(PATH_NAME, PATH_NAME_RULE);

const timing = {
  at: startMs.default(0),
  until: endMs.optional(),
};

/** With no `url`, and for a write no `send`, it is made by the driver's function of that name. */
const call = {
  url: z.string().optional().describe('The URL to call.'),
  method: z.string().optional().describe('The HTTP method.'),
  headers,
  body: messageText.optional().describe('The request body. A mapping is sent as JSON.'),
};

export const requestLoadSchema = z.strictObject({
  name: pathName.describe("Budgets name it as requests.<name>. With no url, it is also the driver's function."),
  ...timing,
  timeout: positiveTimeMs.default(10_000).describe('The longest wait for a reply. Default 10s.'),
  rate: perSecond.describe('Across all workers.'),
  connections: count.default(128).describe('The most that one worker opens. Default 128.'),
  ...call,
  readBack: z
    .strictObject({
      url: z.string().describe('The URL to call.'),
      contains: z.string().min(1).default('{{id}}').describe('The text that the reply must hold. Default {{id}}.'),
    })
    .optional()
    .describe('A GET that follows each success, and must find the write.'),
});

export const writeLoadSchema = z.strictObject({
  name: pathName.describe("Budgets name it as requests.<name>. With no url or send, it is also the driver's function."),
  ...timing,
  timeout: positiveTimeMs
    .default(10_000)
    .describe('The longest wait for a reply, and for the viewer to see its write. Default 10s.'),
  every: positiveTimeMs.describe('The time from one to the next.'),
  send: messageText.optional().describe('The message. A mapping is sent as JSON.'),
  ack: z.boolean().optional().describe('Wait for the acknowledgement of a Socket.IO send, and time it.'),
  ...call,
});

export const checksSchema = z.record(
  pathName,
  z.strictObject({
    kind: z
      .enum(CHECK_KINDS)
      .default('rule')
      .describe('A rule must always hold, a share is how often something is true, and an amount is a number.'),
    description: z.string().optional().describe('What it tests.'),
    predicted: z.number().optional().describe('What the design expects, to show beside the figure.'),
  }),
);

export type RequestLoad = z.output<typeof requestLoadSchema>;
export type WriteLoad = z.output<typeof writeLoadSchema>;
