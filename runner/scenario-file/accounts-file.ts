import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Info } from 'csv-parse/sync';
import { UsageError } from '../../contract/errors.ts';
import { formatCount } from '../../contract/format.ts';
import type { Accounts } from '../../loadgen/plan/plan.ts';
import { seatsOf } from '../../loadgen/plan/stays.ts';

const DELIMITERS = [',', ';', '\t', '|'];
/** The columns that say who or where a viewer is. Any other may be a password under a name that nobody could guess. */
const PUBLIC_COLUMN =
  /^(?:(?:user|account|first|last|display)?[ _-]?(?:name|id)|user|login|e?-?mail|role|group|room|topic|channel|tenant|locale|language|country)$/i;

/** Gives the accounts, or what is wrong with the file. That never quotes the file, which holds passwords. */
export function readAccounts(file: string): Accounts | string {
  const { parse } = createRequire(import.meta.url)('csv-parse/sync') as typeof import('csv-parse/sync');
  const bytes = readFileSync(file);
  const text = new TextDecoder({ 255: 'utf-16le', 254: 'utf-16be' }[bytes[0] ?? 0]).decode(bytes);
  if (/[\0\ufffd]/.test(text)) return 'the file is not text in UTF-8: save it as "CSV UTF-8"';
  // Excel names the delimiter on a line of its own.
  const table = text.replace(/^sep=.(?=[\r\n])/i, '');
  const header = /\S.*/.exec(table.replace(/"[^"]*"/g, '_'))?.[0] ?? '';
  let records: { record: string[]; info: Info }[];
  try {
    records = parse(table, {
      // Only the header decides, since a password may hold any of them.
      delimiter: DELIMITERS.find((delimiter) => header.includes(delimiter)) ?? ',',
      record_delimiter: ['\r\n', '\n', '\r'],
      trim: true,
      relax_quotes: true,
      relax_column_count: true,
      skip_records_with_empty_values: true,
      info: true,
    }) as unknown as typeof records;
  } catch (error) {
    return `line ${(error as Info).lines} is not CSV: close each quote, and double any quote inside a quoted value`;
  }
  const [first, ...rest] = records;
  if (first === undefined || rest.length === 0)
    return 'the file needs a line that names the columns, and then a line for each account';
  const columns = first.record;
  const width = columns.findLastIndex((name) => name !== '') + 1;
  const uneven = rest.find(({ record }) => record.length < width || record.slice(width).some(Boolean));
  if (uneven)
    return `line ${uneven.info.lines} has ${uneven.record.length} values, and line ${first.info.lines} names ${width} columns: the names come first, and a value with a comma needs quotes`;
  const repeated = columns.findIndex((name, index) => name !== '' && columns.indexOf(name) < index);
  if (repeated >= 0) return `column ${repeated + 1} has the same name as an earlier one`;
  return { columns, rows: rest.map(({ record }) => record) };
}

export function secretsOf({ columns, rows }: Accounts): string[] {
  const isSecret = columns.map((name) => !PUBLIC_COLUMN.test(name));
  return rows.flatMap((row) => row.filter((_, column) => isSecret[column]));
}

/** The rows that a run's viewers use. Throws if there are too few. */
export function accountsFor(
  file: string,
  groups: readonly { readonly count: number; readonly churn?: number | undefined }[],
  mayShare: boolean | undefined,
): Accounts {
  const accounts = readAccounts(file);
  if (typeof accounts === 'string') throw new UsageError(`target.accounts: ${accounts}`);
  const { columns, rows } = accounts;
  const seats = seatsOf({ groups });
  if (rows.length < seats && !mayShare)
    throw new UsageError(
      `target.accounts has rows for only ${formatCount(rows.length)} of the ${formatCount(seats)} viewers. Add rows, or set target.shareAccounts: true if your server lets one account connect several times.`,
    );
  if (rows.length < seats) return { ...accounts, areShared: true };
  // With a whole number of rows for each seat, no replacement takes the account of a viewer in another seat.
  const each = groups.some(({ churn }) => churn !== undefined) ? Math.floor(rows.length / seats) : 1;
  return { columns, rows: rows.slice(0, each * seats), areShared: mayShare === true };
}
