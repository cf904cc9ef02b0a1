import { messageOf } from '../contract/errors.ts';
import { Rejection } from '../stack-api/workload.ts';

/** A request that the engine will not, or for now cannot, carry out, whatever the workload's rules say. */
export class Refusal extends Rejection {
  constructor(status: number, field: string, message: string) {
    super(field, message, status);
  }
}

/** The log cannot be reached, so an append may or may not be in it. A retry with the same id is safe. */
export class LogUnavailable extends Refusal {
  constructor(cause: string) {
    super(503, 'log', `The log is unavailable (${cause}). Send the same request again.`);
  }
}

export function orUnavailable<Value>(call: Promise<Value>): Promise<Value> {
  return call.catch((error: unknown) => {
    throw new LogUnavailable(messageOf(error));
  });
}
