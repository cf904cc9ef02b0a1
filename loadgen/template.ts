import type { Escaping } from '../contract/protocol.ts';

const ESCAPES: Record<Escaping, (value: string) => string> = {
  url: encodeURIComponent,
  json: (value) => JSON.stringify(value).slice(1, -1),
  header: (value) => value.replace(/[\r\n\0]/g, ' '),
  none: (value) => value,
};

export type Placeholders<Subject> = Readonly<Record<string, (subject: Subject) => string | number>>;

/** Compiles a text with `{{name}}` placeholders. A value is filled in once, so braces inside it stay as they are. */
export function compileTemplate<Subject>(
  text: string,
  escaping: Escaping,
  placeholders: Placeholders<Subject>,
): (subject: Subject) => string {
  const parts = text.split(new RegExp(String.raw`\{\{\s*(${Object.keys(placeholders).join('|')})\s*\}\}`));
  if (parts.length === 1) return () => text;
  const escapeValue = ESCAPES[escaping];
  return (subject) => {
    let filled = parts[0]!;
    for (let at = 1; at < parts.length; at += 2) {
      filled += escapeValue(String(placeholders[parts[at]!]!(subject))) + parts[at + 1]!;
    }
    return filled;
  };
}

export function compileHeaders<Subject>(
  headers: Readonly<Record<string, string>>,
  placeholders: Placeholders<Subject>,
): (subject: Subject) => Record<string, string> {
  const fills = Object.entries(headers).map(
    ([name, text]) => [name, compileTemplate(text, 'header', placeholders)] as const,
  );
  return (subject) => Object.fromEntries(fills.map(([name, fill]) => [name, fill(subject)]));
}
