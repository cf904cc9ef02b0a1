import { printable } from './markup.ts';

export type Cell = string | number | null | undefined;
export type Column<Row> = readonly [name: string, read: (row: Row) => Cell];

function field(cell: Cell): string {
  if (typeof cell !== 'string') return String(cell ?? '');
  // A spreadsheet would run these as formulas, quoted or not. Some split cells at a semicolon.
  const text = printable(cell).replace(/(^|;)(?=[\s"]*[=+\-@])/g, "$1'");
  return /^[\w.-]*$/.test(text) ? text : `"${text.replaceAll('"', '""')}"`;
}

export function csv<Row>(columns: readonly Column<Row>[], rows: readonly Row[]): string {
  const lines = [columns.map(([name]) => name), ...rows.map((row) => columns.map(([, read]) => read(row)))];
  return lines.map((cells) => `${cells.map(field).join(',')}\r\n`).join('');
}
