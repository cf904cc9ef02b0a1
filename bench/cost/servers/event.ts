import { createHash } from 'node:crypto';

/** Text that deflate shrinks about as much as it does JSON, and that is the same in every run. */
const PADDING = createHash('shake256', { outputLength: 16_384 }).update('padding').digest('hex');

export const FIRST_TOPIC = 'topic-1';

/** These fields as JSON, padded to exactly `bytes`. */
export function eventText(fields: Record<string, string | number>, bytes: number): string {
  const head = `${JSON.stringify(fields).slice(0, -1)},"text":"`;
  return `${head}${PADDING.slice(0, bytes - head.length - 2)}"}`;
}
