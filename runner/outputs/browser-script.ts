import { readFile } from 'node:fs/promises';
import { posix } from 'node:path';
import { PACKAGE_ROOT } from '../package-root.ts';

const IMPORT = /^import (.*) from '(.*)';$/gm;
/** A page with charts declares this library itself. */
const CHART_LIBRARY = "import uPlot from 'uplot';";
const EXPORT = /^export ((?:async )?(?:function\*?|const|class) (?:\{ )?(\w+(?:, \w+)*))/gm;

/**
 * Joins a built module and all that it imports into one script for a page, with a scope for each. The modules may use
 * only named imports of each other, and may export only their own declarations.
 */
export async function browserScript(entry: string): Promise<string> {
  const scopes = new Map<string, string>();
  async function add(path: string): Promise<void> {
    if (scopes.has(path)) return;
    const text = (await readFile(new URL(`dist/${path}`, PACKAGE_ROOT), 'utf8')).replace(CHART_LIBRARY, '');
    const pathOf = (specifier: string): string => posix.join(posix.dirname(path), specifier);
    for (const [, , specifier = ''] of text.matchAll(IMPORT)) {
      if (!specifier.startsWith('.')) throw new Error(`${path} imports ${specifier}, which a page cannot have`);
      await add(pathOf(specifier));
    }
    const exported = [...text.matchAll(EXPORT)].map(([, , name]) => name);
    const body = text
      .replace(
        IMPORT,
        (_, names: string, from: string) => `const ${names.replaceAll(' as ', ': ')} = modules['${pathOf(from)}'];`,
      )
      .replace(EXPORT, '$1');
    if (/^(import|export) /m.test(body)) throw new Error(`${path} imports or exports in a way that a page cannot have`);
    scopes.set(path, `modules['${path}'] = (() => {\n${body}return { ${exported.join(', ')} };\n})();`);
  }
  await add(entry);
  return ['const modules = {};', ...scopes.values()].join('\n');
}
