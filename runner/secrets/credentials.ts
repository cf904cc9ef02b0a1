import type { KeyPath } from '../validation/problem.ts';
import { findEncoded } from './encodings.ts';
import { HIDDEN, joined, type Match, replaceMatches } from './matches.ts';

const ALWAYS =
  'token|secret|passw(?:or)?d|passphrase|requirepass|masterauth|pwd|authorization|credentials?|signature|jwt|cookie|session_?id';
/** These count only as whole words, since they end other words too, such as `bypass`. */
const AS_A_WORD = 'pass|auth|oauth|sig|session|sid|nonce';
const OPENING_KEYS =
  'api|access|secret|private|auth|app|license|signing|encryption|session|master|subscription|client|account|admin|service|stream|write|shared';
const NAMING_KEYS = 'routing|binding|partition|sort|shard|cache|idempotency|dedup|primary|foreign|object|row|public';

const CREDENTIAL_NAME = new RegExp(`(?:${ALWAYS}|(?:^|_)(?:${AS_A_WORD})|(?:${OPENING_KEYS})_?key)$`);
const OTHER_KEY_NAME = new RegExp(`(?:^|_)(?<!(?:${NAMING_KEYS})_)key$`);

const snakeCase = (name: string): string =>
  name
    .replace(/(?<=[a-z\d])(?=[A-Z])|[.-]/g, '_')
    .replace(/^_+/, '')
    .toLowerCase();

/** Whether it is a name such as `access_token`, `apiKey` or `X-Amz-Signature`. */
export const isCredentialName = (name: string): boolean => CREDENTIAL_NAME.test(snakeCase(name));

/** Whether a program is more likely to have made it than a person. */
export const looksRandom = (text: string): boolean =>
  /^[\w+/=.~-]{16,}$/.test(text) && (/\d/.test(text) || /[a-z][A-Z]/.test(text));

/** A "key" may be a credential or only an identifier. Where its name does not say which, a random value decides. */
function isCredential(name: string, value: string): boolean {
  return isCredentialName(name) || (OTHER_KEY_NAME.test(snakeCase(name)) && looksRandom(value));
}

/** In a scenario, a plain `key` is taken for a credential whatever its value. */
const isScenarioCredential = (name: string, value: string): boolean =>
  snakeCase(name) === 'key' || isCredential(name, value);

const NAME = String.raw`(?<name>[\w.-]{0,40}?(?:${ALWAYS}|${AS_A_WORD}|session-id|key))`;
const compile = (pattern: string): RegExp => new RegExp(pattern, 'dgi');

/** Each has a `value`, which is a credential unless it also has a `name` that says otherwise. */
const PATTERNS = [
  String.raw`://(?<value>[^\s/?#"]+)(?=@)`,
  String.raw`(?:^|[?&;\s])${NAME}=(?<value>[^&#\s"]+)`,
  String.raw`"${NAME}"\s*:\s*"(?<value>(?:[^"\\]|\\.){1,10000})`,
  String.raw`"${NAME}"\s*:\s*(?<value>\d+)`,
  String.raw`\b(?:Bearer|Authorization\W{1,5}Basic)\s+(?<value>[\w.~+/=-]{8,})`,
  // A JSON Web Token is known by its start, even when it was cut short.
  String.raw`\b(?<value>eyJ[\w-]{8,2000}\.eyJ[\w.-]*)`,
].map(compile);

const IN_COMMAND = [
  String.raw`^${NAME}:\s*(?<value>[^]+)$`,
  String.raw`\s(?:-u|--user|--${NAME})\s+["']?(?<value>(?<=["'])[^"']+|[^\s"']+)`,
  `["']${NAME}: *(?<value>[^"']+)`,
].map(compile);

/** Text that is nothing but placeholders and variables gives nothing away. */
const isOnlyReferences = (text: string): boolean => /^(?:Bearer|Basic|\{\{[^{}]+\}\}|\$\{\w+\}|[\s:])*$/i.test(text);

function findNamed(text: string, patterns: readonly RegExp[], accepts: typeof isCredential): Match[] {
  const matches: Match[] = [];
  for (const pattern of patterns) {
    for (const { groups: { name, value = '' } = {}, indices } of text.matchAll(pattern)) {
      if (isOnlyReferences(value) || value.startsWith(HIDDEN) || (name && !accepts(name, value))) continue;
      const [start = 0, end = 0] = indices?.groups?.value ?? [];
      matches.push({ start, end, shown: HIDDEN });
    }
  }
  return matches;
}

/** Finds what has the look of a credential in text from anywhere. */
export const findLookalikes = (text: string): Match[] => findNamed(text, PATTERNS, isCredential);

export interface Blanked {
  readonly text: string;
  readonly credentials: readonly string[];
}

/** Blanks the credentials in a text that the user wrote. */
export function blankCredentials(text: string, patterns: readonly RegExp[] = PATTERNS): Blanked {
  const credentials = new Set<string>();
  const matches = findEncoded(text, (decoded) => {
    const found = findNamed(decoded, patterns, isScenarioCredential);
    for (const { start, end } of joined(found)) credentials.add(decoded.slice(start, end));
    return found;
  });
  return { text: replaceMatches(text, matches), credentials: [...credentials] };
}

/** An ordinary header or `auth` value, such as `json`, is blanked in the scenario. It is not scrubbed from logs. */
function isOrdinary(name: string, value: string): boolean {
  if (/^(accept(-.*)?|content-.*|cache-control|origin|host|user-agent)$/i.test(name)) return true;
  return !isCredentialName(name) && !/key$/i.test(name) && /^(?:[a-z]{1,12}|\d{1,5})$/i.test(value);
}

function isCredentialFlag(flag: unknown, value: string): boolean {
  return typeof flag === 'string' && /^--?[\w.-]+$/.test(flag)
    ? /^(?:-u|--user)$/.test(flag) || isScenarioCredential(flag, value)
    : false;
}

/** Blanks the credentials in one text of a scenario. `previous` is the item before it, in a list. */
export function blankScenarioText(text: string, path: KeyPath, previous: unknown): Blanked {
  // The user names components and proxies, and one that is called `auth` holds no credentials for that.
  const owner = path.length === 3 && /^(?:components|proxies)$/.test(`${path[0]}`) ? undefined : path.at(-2);
  const isArgument = /^(?:run|undo|kill|stop|start|pause|resume)$/.test(`${owner}`);
  const isWhole = owner === 'headers' || owner === 'auth' || (isArgument && isCredentialFlag(previous, text));
  // A field of a form or an environment variable is a credential by its name, as one of a JSON body is.
  const isField = (owner === 'form' || owner === 'env') && isScenarioCredential(`${path.at(-1)}`, text);
  // A browser can set no header on a WebSocket, so tokens travel as subprotocols.
  const isTokenLike = owner === 'subprotocols' && /[\w+/=-]{24,}/.test(text) && /\d/.test(text);
  if (!isWhole && !isField && !isTokenLike)
    return blankCredentials(text, isArgument ? [...IN_COMMAND, ...PATTERNS] : PATTERNS);
  if (isOnlyReferences(text)) return { text, credentials: [] };
  return { text: HIDDEN, credentials: !isArgument && isOrdinary(`${path.at(-1)}`, text) ? [] : [text] };
}
