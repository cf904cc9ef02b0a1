import type { Escaping } from '../contract/protocol.ts';

const ESCAPES: Record<Escaping, (value: string) => string> = {
  url: encodeURIComponent,
  json: (value) => JSON.stringify(value).slice(1, -1),
  header: (value) => value.replace(/[\r\n\0]/g, ' '),
  none: (value) => value,
};

/**
 * A word in double braces, or a column of an account. Nested JSON objects and Go templates, such as docker's `{{.Id}}`,
 * do not match.
 */
export const PLACEHOLDER = /\{\{(\s*(?:accounts?\.[^{}"]*|[A-Za-z_][\w -]*))\}\}/g;

export const placeholdersIn = (text: string): string[] => Array.from(text.matchAll(PLACEHOLDER), (match) => match[1]!);

/** `topic` is given where a text is filled in for one of a viewer's several topics. */
export type Placeholders<Subject> = Readonly<Record<string, (subject: Subject, topic?: string) => string | number>>;

/** Compiles a text with `{{name}}` placeholders. A value is filled in once, so braces inside it stay as they are. */
export function compileTemplate<Subject>(
  text: string,
  escaping: Escaping,
  placeholders: Placeholders<Subject>,
): (subject: Subject, topic?: string) => string {
  const names = Object.keys(placeholders).map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  const parts = text.split(new RegExp(String.raw`\{\{\s*(${names.join('|')})\s*\}\}`));
  if (parts.length === 1) return () => text;
  const escapeValue = ESCAPES[escaping];
  return (subject, topic) => {
    let filled = parts[0]!;
    for (let at = 1; at < parts.length; at += 2) {
      filled += escapeValue(String(placeholders[parts[at]!]!(subject, topic))) + parts[at + 1]!;
    }
    return filled;
  };
}

export function compileHeaders<Subject>(
  headers: Readonly<Record<string, string>>,
  placeholders: Placeholders<Subject>,
): (subject: Subject, topic?: string) => Record<string, string> {
  const fills = Object.entries(headers).map(
    ([name, text]) => [name, compileTemplate(text, 'header', placeholders)] as const,
  );
  return (subject, topic) => Object.fromEntries(fills.map(([name, fill]) => [name, fill(subject, topic)]));
}
