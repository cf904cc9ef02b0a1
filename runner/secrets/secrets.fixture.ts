const everyCharacter = (text: string, spell: (code: number) => string) =>
  Array.from({ length: text.length }, (_, at) => spell(text.charCodeAt(at))).join('');
const json = (text: string) => JSON.stringify({ said: text });
const base64 = (text: string) => Buffer.from(text).toString('base64');

/** The ways in which a server or a command may give a text back. */
export const ENCODINGS: Record<string, (text: string) => string> = {
  plain: (text) => text,
  JSON: json,
  'JSON with \\/': (text) => json(text).replaceAll('/', '\\/'),
  'JSON with \\u': (text) => everyCharacter(text, (code) => `\\u${code.toString(16).padStart(4, '0')}`),
  'JSON in a string': (text) => json(json(text).replaceAll('/', '\\/')),
  URL: encodeURIComponent,
  'URL in lower case': (text) => Buffer.from(text).toString('hex').replace(/../g, '%$&'),
  form: (text) => new URLSearchParams({ said: text }).toString(),
  HTML: (text) => text.replace(/[^\w ]/gu, (character) => `&#${character.codePointAt(0)};`),
  base64,
  'Basic auth': (text) => `Basic ${base64(`amy:${text}`)}`,
  base64url: (text) => `/at/${Buffer.from(`, ${text}`).toString('base64url')}`,
  'base64 in a URL in JSON': (text) => json(`?state=${encodeURIComponent(base64(text))}`),
};
