/** A request that the engine will not, or for now cannot, carry out. It is answered with `{ field, error }`. */
export class Refusal extends Error {
  readonly status: number;
  readonly field: string;

  constructor(status: number, field: string, message: string) {
    super(message);
    this.status = status;
    this.field = field;
  }
}

/** The log cannot be reached, so an append may or may not be in it. A retry with the same id is safe. */
export class LogUnavailable extends Refusal {
  constructor(cause: string) {
    super(503, 'log', `The log is unavailable (${cause}). Send the same request again.`);
  }
}
