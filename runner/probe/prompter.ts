import type { DriverReply } from '../../contract/driver.ts';

export interface Exchange {
  /** Such as `POST /path`. */
  readonly route: string;
  readonly body: string | undefined;
  readonly reply: DriverReply;
}

/** Makes one round of the requests that cause a target to publish, and gives them with their replies. */
export type Prompter = () => Promise<readonly Exchange[]>;

export function failureOf({ route, reply: { ok, status } }: Exchange): string | undefined {
  return ok ? undefined : `${route} got ${status === 0 ? 'no answer' : `HTTP ${status}`}`;
}
