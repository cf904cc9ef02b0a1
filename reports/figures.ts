import type { Comparison } from '../contract/budget-rule.ts';
import { formatBytes, formatCount, formatMs, formatShare } from '../contract/format.ts';
import type { Measurements } from '../contract/result.ts';

/** The figure at a budget's path, or null where the run has none. */
export function readFigure(measurements: Measurements, path: string): number | null {
  const value = readPath(measurements, path);
  return typeof value === 'number' ? value : null;
}

/** A key may itself hold dots, as the name of a gateway does. */
function readPath(value: unknown, path: string): unknown {
  if (typeof value !== 'object' || value === null) return undefined;
  const record = value as Record<string, unknown>;
  if (Object.hasOwn(record, path)) return record[path];
  const key = Object.keys(record).find((name) => path.startsWith(`${name}.`));
  return key === undefined ? undefined : readPath(record[key], path.slice(key.length + 1));
}

const FORMATS = { ms: formatMs, share: formatShare, bytes: formatBytes, count: formatCount };

export function formatFigure(value: number | null, unit: Comparison['unit']): string {
  return FORMATS[unit](value);
}
