import { readFileSync } from 'node:fs';
import { extname } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Built code is one folder deeper than its source, in dist/. */
export const PACKAGE_ROOT = new URL(extname(import.meta.url) === '.ts' ? '../' : '../../', import.meta.url);

export const VERSION: string = JSON.parse(readFileSync(new URL('package.json', PACKAGE_ROOT), 'utf8')).version;

/** The path of a compiled file, such as the entry point of a child process. */
export const builtFile = (path: string): string => fileURLToPath(new URL(`dist/${path}`, PACKAGE_ROOT));
