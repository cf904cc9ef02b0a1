import { messageOf } from '../contract/errors.ts';
import { Rejection } from '../stack-api/workload.ts';

/** The log cannot be reached, so an append may or may not be in it. A retry with the same id is safe. */
export class LogUnavailable extends Rejection {
  constructor(cause: string) {
    super('log', `The log is unavailable (${cause}). Send the same request again.`, 503);
  }
}

export function orUnavailable<Value>(call: Promise<Value>): Promise<Value> {
  return call.catch((error: unknown) => {
    throw new LogUnavailable(messageOf(error));
  });
}
