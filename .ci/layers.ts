/** Fails if a source file imports from a folder that is not below its own, or is part of an import cycle. */

import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** From the top. A folder imports only from the rows below it. */
const ROWS: readonly (readonly string[])[] = [
  ['cli'],
  ['capacity'],
  ['stack'],
  ['runner'],
  ['faults'],
  ['loadgen', 'reports', 'dashboards'],
  ['engine', 'gateways', 'workloads'],
  ['stack-api'],
  ['contract'],
];
/** The bundled system, and the only other folders that may import it. */
const BUNDLED = { folders: ['engine', 'gateways', 'workloads', 'stack-api'], importers: ['stack', 'cli'] };

const folderOf = (file: string): string => file.split('/')[0] ?? '';
const rowOf = (folder: string): number => ROWS.findIndex((row) => row.includes(folder));

function mayImport(from: string, to: string): boolean {
  const isHidden = BUNDLED.folders.includes(to) && ![...BUNDLED.folders, ...BUNDLED.importers].includes(from);
  return from === to || (rowOf(to) > rowOf(from) && !isHidden);
}

const sources = ROWS.flat()
  .flatMap((folder) => readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((file) => join(folder, file)))
  .filter((file) => /(?<!\.test|\.fixture)\.ts$/.test(file));
const imports = new Map(
  sources.map((file) => {
    const paths = readFileSync(file, 'utf8').matchAll(/(?:from |import\(?\s*)'(\.[^']+)'/g);
    return [file, new Set(Array.from(paths, ([, path = '']) => join(dirname(file), path)))];
  }),
);

const problems: string[] = [];
const visited = new Set<string>();
function visit(file: string, importers: readonly string[]): void {
  if (importers.includes(file))
    problems.push(`An import cycle: ${importers.slice(importers.indexOf(file)).join(' > ')}`);
  if (visited.has(file)) return;
  visited.add(file);
  for (const imported of imports.get(file) ?? []) {
    if (!mayImport(folderOf(file), folderOf(imported))) problems.push(`${file} may not import ${imported}`);
    visit(imported, [...importers, file]);
  }
}
for (const file of sources) visit(file, []);

console.log(problems.join('\n') || `The imports of ${sources.length} files keep to the layers.`);
process.exitCode = problems.length > 0 ? 1 : 0;
