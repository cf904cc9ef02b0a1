import { isGzip } from '../../loadgen/reading/unpack.ts';
import { isBinary } from '../../loadgen/reading/unreadable.ts';
import { counted } from './conclusion.ts';

const MOST_HEX_BYTES = 32;
/** What follows gzip's header could hold a secret that no scrubber can see. */
const GZIP_HEADER_BYTES = 10;
const SCRUBBED_BYTES = 32_000;

/** Text as it is, and anything else as hex. Secrets go first, since they would not be recognised in hex. */
export function shownBytes(latin1: string, redact: (text: string) => string): string {
  const bytes = Buffer.from(latin1, 'latin1');
  if (!isBinary(bytes)) return bytes.toString();
  const scrubbed = redact(latin1.slice(0, SCRUBBED_BYTES));
  const marks = scrubbed.match(/\[hidden\]|\$\{\w+\}|./gs)!;
  const most = isGzip(bytes) ? GZIP_HEADER_BYTES : MOST_HEX_BYTES;
  const hex = marks
    .slice(0, most)
    .map((mark) => (mark.length > 1 ? mark : Buffer.from(mark, 'latin1').toString('hex')));
  return `(${counted(bytes.length, 'byte')}) ${hex.join(' ')}${marks.length > most ? ' …' : ''}`;
}
