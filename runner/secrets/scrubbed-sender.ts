import type { FromWorker, ViewerExample } from '../../loadgen/worker/messages.ts';
import { withCauses } from '../../loadgen/worker/stories.ts';
import { redactedCounts } from './redacted.ts';
import type { Redact, Secrets } from './secrets.ts';
import type { TokenPrint } from './token-set.ts';

/** So many stay well within a NATS message, on their way from an agent. */
const MOST_PRINTS_AT_ONCE = 4000;
const CAUSE = /(?<=^cause:\w+:).*/s;

type Settled = Extract<FromWorker, { type: 'settled' }>;

function scrubbedStories(message: Settled, redact: Redact): Settled {
  const scrubbed = new Map<string, string>();
  const once: Redact = (cause) => {
    const shown = scrubbed.get(cause) ?? redact(cause);
    scrubbed.set(cause, shown);
    return shown;
  };
  const scrub = (example: ViewerExample): ViewerExample => withCauses(example, once);
  const pictures = message.pictures.map((picture) => ({ ...picture, examples: picture.examples.map(scrub) }));
  return { ...message, pictures, examples: message.examples.map(scrub) };
}

/**
 * Sends a worker's messages less the secrets that it knows. It also tells the controller how to know each token that
 * is made here, since a server may give one back to a fault's command or to another worker.
 */
export function scrubbedSender(send: (message: FromWorker) => void, secrets: Secrets): (message: FromWorker) => void {
  const { redactKnown } = secrets;
  const prints: TokenPrint[] = [];
  function sendPrints(): void {
    if (prints.length > 0) send({ type: 'tokensMade', prints: prints.splice(0) });
  }
  secrets.onMadeToken = (print) => {
    if (prints.push(print) === 1) setImmediate(sendPrints);
    if (prints.length === MOST_PRINTS_AT_ONCE) sendPrints();
  };

  const redactCause = (counter: string): string => counter.replace(CAUSE, (cause) => redactKnown(cause));
  return (message) => {
    sendPrints();
    if (message.type === 'broken') return send({ ...message, reason: redactKnown(message.reason) });
    if (message.type === 'ready' && message.socketsNote)
      return send({ ...message, socketsNote: redactKnown(message.socketsNote) });
    if (message.type === 'settled') return send(scrubbedStories(message, redactKnown));
    if (message.type !== 'tick') return send(message);
    const cells = message.tick.cells.map((cell) =>
      Object.keys(cell.counts).some((counter) => counter.startsWith('cause:'))
        ? { ...cell, counts: redactedCounts(cell.counts, redactCause) }
        : cell,
    );
    send({ ...message, tick: { ...message.tick, cells } });
  };
}
