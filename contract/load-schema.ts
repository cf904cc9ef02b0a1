import { z } from 'zod';
import { CHECK_KINDS } from './driver.ts';
import { PATH_NAME, PATH_NAME_RULE } from './path-name.ts';
import { count, perSecond, positiveTimeMs, timeMs } from './quantity-schemas.ts';
import { headers, messageText } from './target-schema.ts';

export const pathName = z.string().regex(PATH_NAME, PATH_NAME_RULE);

const timing = {
  name: pathName,
  at: timeMs.default(0),
  until: positiveTimeMs.optional(),
  timeout: positiveTimeMs.default(10_000),
};

/** With no `url`, and for a write no `send`, it is made by the driver's function of that name. */
const call = {
  url: z.string().optional(),
  method: z.string().optional(),
  headers,
  body: messageText.optional(),
};

export const requestLoadSchema = z.strictObject({
  ...timing,
  /** Across all workers. */
  rate: perSecond,
  /** The most that one worker opens. */
  connections: count.default(128),
  ...call,
  /** A GET that follows each success, and whose reply must hold a text. */
  readBack: z.strictObject({ url: z.string(), contains: z.string().min(1).default('{{id}}') }).optional(),
});

export const writeLoadSchema = z.strictObject({
  ...timing,
  /** For each viewer. */
  every: positiveTimeMs,
  /** A message on the viewer's own socket. */
  send: messageText.optional(),
  ...call,
});

export const checksSchema = z.record(
  pathName,
  z.strictObject({
    kind: z.enum(CHECK_KINDS).default('rule'),
    description: z.string().optional(),
    predicted: z.number().optional(),
  }),
);

export type RequestLoad = z.output<typeof requestLoadSchema>;
export type WriteLoad = z.output<typeof writeLoadSchema>;

/** The text of a write that is an event, which its whole topic is owed. Undefined for any other write. */
export function eventBodyOf({ send, body }: WriteLoad): string | undefined {
  const text = send ?? body;
  return text?.includes('{{sequence}}') ? text : undefined;
}

/** The writes of these groups that are events. */
export function eventWritesOf(groups: readonly { readonly writes?: readonly WriteLoad[] | undefined }[]): WriteLoad[] {
  return groups.flatMap(({ writes = [] }) => writes.filter((load) => eventBodyOf(load) !== undefined));
}

/** Every scheduled load of a scenario, with the path to its keys. */
export function loadsOf(scenario: {
  readonly requests: readonly RequestLoad[];
  readonly viewers: readonly { readonly writes?: readonly WriteLoad[] | undefined }[];
}): { path: (string | number)[]; load: RequestLoad | WriteLoad }[] {
  return [
    ...scenario.requests.map((load, index) => ({ path: ['requests', index], load })),
    ...scenario.viewers.flatMap(({ writes = [] }, group) =>
      writes.map((load, index) => ({ path: ['viewers', group, 'writes', index], load })),
    ),
  ];
}
