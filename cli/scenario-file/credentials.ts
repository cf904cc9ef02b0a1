import type { KeyPath } from '../../contract/checks/problem.ts';

export const HIDDEN = '[hidden]';

/** A name such as `access_token`, `apiKey` or `X-Amz-Signature`. */
const NAME = String.raw`[\w.-]{0,40}?(?:token|secret|passw(?:or)?d|passphrase|pwd|pass|key|auth|authorization|credentials?|signature|sig|jwt|session|session[_-]?id|sid|cookie|nonce)`;

/** In each, the first group is kept and the second is the credential. */
const PATTERNS = [
  String.raw`(://)([^\s/?#"]+)(?=@)`,
  String.raw`((?:^|[?&;\s])${NAME}=)([^&#\s"]+)`,
  String.raw`("${NAME}"\s*:\s*")((?:[^"\\]|\\.)+)`,
  String.raw`(\\"${NAME}\\"\s*:\s*\\")([^"\\]+)`,
  String.raw`("${NAME}"\s*:\s*)(\d+)`,
  String.raw`(\bBearer\s+)([\w.~+/=-]{8,})`,
].map((pattern) => new RegExp(pattern, 'gi'));

const HEADER_ARGUMENT = new RegExp(`^(${NAME}:\\s*)(.+)$`, 'is');
const FLAG = new RegExp(`^(?:-u|--user|--?${NAME})$`, 'i');
const IN_SHELL_SCRIPT = [
  String.raw`(\s(?:-u|--user|--${NAME})\s+["']?)((?<=["'])[^"']+|[^\s"']+)`,
  `(["']${NAME}: *)([^"']+)`,
].map((pattern) => new RegExp(pattern, 'gi'));

const CREDENTIAL_NAME = new RegExp(`^${NAME}$`, 'i');

/** It is blanked like any header or `auth` value, but to scrub `json` or `viewer` out of a log would only wreck it. */
function isOrdinary(name: string, value: string): boolean {
  if (/^(accept(-.*)?|content-.*|cache-control|origin|host|user-agent)$/i.test(name)) return true;
  return !CREDENTIAL_NAME.test(name) && /^[a-z]{1,12}$/i.test(value);
}

/** Text that is nothing but placeholders and variables gives nothing away. */
const isOnlyReferences = (text: string): boolean => /^(?:Bearer|Basic|\{\{\w+\}\}|\$\{\w+\}|[\s:])*$/i.test(text);

export interface Blanked {
  readonly text: string;
  readonly credentials: readonly string[];
}

/** Blanks what looks like a credential in any text. */
export function blankCredentials(text: string, patterns: readonly RegExp[] = PATTERNS): Blanked {
  const credentials: string[] = [];
  const blank = (match: string, kept: string, credential: string): string => {
    if (isOnlyReferences(credential) || credential.startsWith(HIDDEN)) return match;
    credentials.push(credential);
    return kept + HIDDEN;
  };
  return { text: patterns.reduce((soFar, pattern) => soFar.replace(pattern, blank), text), credentials };
}

/** Blanks the credentials in one text of a scenario. `previous` is the item before it, in a list. */
export function blankScenarioText(text: string, path: KeyPath, previous: unknown): Blanked {
  const owner = path.at(-2);
  const isArgument = owner === 'run' || owner === 'undo';
  const isWhole = owner === 'headers' || owner === 'auth' || (isArgument && FLAG.test(String(previous)));
  // A browser can set no header on a WebSocket, so tokens travel as subprotocols.
  const isTokenLike = owner === 'subprotocols' && /[\w+/=-]{24,}/.test(text) && /\d/.test(text);
  if (!isWhole && !isTokenLike)
    return blankCredentials(text, isArgument ? [HEADER_ARGUMENT, ...IN_SHELL_SCRIPT, ...PATTERNS] : PATTERNS);
  if (isOnlyReferences(text)) return { text, credentials: [] };
  return { text: HIDDEN, credentials: !isArgument && isOrdinary(`${path.at(-1)}`, text) ? [] : [text] };
}
