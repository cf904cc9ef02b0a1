/** Figures as people read them. `null` is a figure with no samples. */

import type { Unit } from './figure-declaration.ts';

const NONE = 'n/a';
const threeDigits = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat('en-US', { maximumFractionDigits: 2 });

export function formatCount(count: number | null): string {
  // A small ratio, such as messages for each click, must not read as 0.
  return count === null ? NONE : (Math.abs(count) < 0.1 ? threeDigits : whole).format(count);
}

export const counted = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export function formatMs(ms: number | null): string {
  if (ms === null) return NONE;
  return Math.abs(ms) < 999.5 ? `${threeDigits.format(ms)} ms` : `${whole.format(ms / 1000)} s`;
}

/** Rounds towards zero, so that 99.999% never reads as 100%. */
export function formatShare(share: number | null): string {
  return share === null ? NONE : `${whole.format(Math.trunc(share * 10_000 + 1e-9) / 100)}%`;
}

export function formatBytes(bytes: number | null): string {
  if (bytes === null) return NONE;
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, Math.abs(bytes))) / 3));
  return `${threeDigits.format(bytes / 1000 ** power)} ${['B', 'KB', 'MB', 'GB', 'TB'][power]}`;
}

const FORMATS = { ms: formatMs, share: formatShare, bytes: formatBytes, count: formatCount };

export function formatFigure(value: number | null, unit: Unit): string {
  return FORMATS[unit](value);
}

/** Quoted, if a shell would not take it as it is. */
export function shellWord(word: string): string {
  return /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
