/** The one place where text becomes Markdown. */

import type { Verdict } from '../contract/result.ts';
import { printable } from './markup.ts';

export const MARKS: Record<Verdict, string> = { pass: '✅', fail: '❌', inconclusive: '⚠️' };

/** One that may begin an emoji's name or the rest of a link. Those in a time of day begin neither. */
const RISKY_COLON = /:(?=\/|[\w+\\-]+:)(?!(?<=\d:)\d\d:\d)/g;

/** Keeps text from becoming markup or a link, and on GitHub an emoji, a mention or a reference to an issue. */
export function text(value: string): string {
  return printable(value)
    .trim()
    .replace(/[\\`*_[\]|~$&#]|(?<=www)\.|^[-+=]|(?<=^\d+)[.)]/gi, '\\$&')
    .replace(RISKY_COLON, '\\:')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replace(/[@#]/g, '$&&#8203;');
}

/** For a table's cell. What a code span cannot safely hold is shown as text. */
export const code = (value: string): string => (/[`|\\]/.test(value) ? text(value) : `\`${printable(value)}\``);
export const list = (items: readonly string[]): string => items.map((item) => `- ${text(item)}`).join('\n');

export function table(header: readonly string[], rows: readonly (readonly string[])[]): string {
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
