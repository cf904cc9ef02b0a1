import { parseJson } from './fields.ts';

const ERROR_KEYS = ['error', 'errors', 'err'];
const SUCCESS_KEYS = ['ok', 'success'];
/** The keys by which messages usually say what they are. */
export const KIND_KEYS = ['type', 'event', 'kind', 'op', 'action', 'status', 'result', 'code'];
const ERROR_WORD = /(^|[^a-z])(err(or)?|exception|fail(ed|ure)?|reject(ed)?|refused|denied|forbidden|invalid|nack)$/i;
const RECEIPT_WORD = /(^|[^a-z])(ack|acked|acknowledged?|acknowledge?ment|receipt)$/i;

/** How an acknowledgement begins when a protocol hands it on. No JSON library spaces a server's message this way. */
export const ACK_PREFIX = '{ "ack"  : ';
/** The same for the name of an event that `target.event` leaves out. */
const OTHER_EVENT_PREFIX = '{ "event"  : ';

export const otherEvent = (name: string): Buffer => Buffer.from(`${OTHER_EVENT_PREFIX}${JSON.stringify(name)}}`);

const begins =
  (prefix: string) =>
  (bytes: Buffer, start: number, end: number): boolean =>
    bytes[start + 1] === prefix.charCodeAt(1) && bytes.toString('latin1', start, end).startsWith(prefix);

export const isAck = begins(ACK_PREFIX);
export const isOtherEvent = begins(OTHER_EVENT_PREFIX);

/** Every key that `isErrorReply` reads. */
export const ERROR_REPLY_KEYS: readonly string[] = [...ERROR_KEYS, ...SUCCESS_KEYS, ...KIND_KEYS];

const endsIn = (word: RegExp, value: unknown): boolean =>
  typeof value === 'string' ? word.test(value.replace(/([a-z])([A-Z])/g, '$1 $2')) : false;
const namesError = (value: unknown): boolean => endsIn(ERROR_WORD, value);

/** Whether a parsed message says, in one of the usual ways, that something was refused. */
function isErrorReply(message: unknown): boolean {
  if (typeof message !== 'object' || message === null) return false;
  // A list is an event's name and its arguments, as in Socket.IO.
  if (Array.isArray(message))
    return typeof message[0] === 'string' && (namesError(message[0]) || isErrorReply(message[1]));
  const fields = message as Record<string, unknown>;
  const isSet = (value: unknown): boolean => (Array.isArray(value) ? value.length > 0 : Boolean(value));
  return (
    ERROR_KEYS.some((key) => isSet(fields[key])) ||
    SUCCESS_KEYS.some((key) => fields[key] === false) ||
    KIND_KEYS.some((key) => namesError(fields[key])) ||
    (typeof fields.status === 'number' && fields.status >= 400 && fields.status < 600)
  );
}

/** Whether a parsed message reads like an error or a receipt. Either may quote a write without being its delivery. */
export function isAnswerToWrite(message: unknown): boolean {
  if (typeof message !== 'object' || message === null) return false;
  const names = Array.isArray(message)
    ? [message[0]]
    : KIND_KEYS.filter((key) => key !== 'status').map((key) => (message as Record<string, unknown>)[key]);
  return isErrorReply(message) || names.some((name) => endsIn(RECEIPT_WORD, name));
}

/** As `isErrorReply`, for a message's text, which need not be JSON. */
export function isErrorText(text: string): boolean {
  const parsed = parseJson(text);
  return parsed === undefined ? namesError(/[a-z]+/i.exec(text)?.[0]) : isErrorReply(parsed);
}
