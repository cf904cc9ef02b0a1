/** Workers use these, so they stand apart from the schemas, which load zod. */

import type { RequestLoad, WriteLoad } from './load-schema.ts';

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
