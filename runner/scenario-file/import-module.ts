import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Secrets } from '../secrets/secrets.ts';
import type { Variable } from '../secrets/variables.ts';

// Workers load this file to get a scenario's functions, so it imports neither zod nor yaml.

const LIBRARY = fileURLToPath(new URL(`../../cli/library${extname(import.meta.url)}`, import.meta.url));
/** Libraries read these, and code that copies the environment reads them all. None is a secret. */
const SYSTEM_VARIABLE = /^(?:HOME|PWD|OLDPWD|PATH|TMPDIR|SHELL|TERM|LANG|USER|LOGNAME|NODE_ENV|_)$/;

/** Kept for the life of the process, because a module that Node has cached does not read its variables again. */
const namesReadBy = new Map<string, Set<string>>();
let lastImport: Promise<unknown> = Promise.resolve();

export function isScenarioModule(file: string): boolean {
  return /\.[cm]?[jt]s$/i.test(file);
}

/** The loader and Node read variables of their own, which are no secrets of the scenario's. */
function isReadByLoader(): boolean {
  const reader = new Error().stack?.split('\n')[3] ?? '';
  return /node_modules[\\/](jiti|vitest|vite)[\\/]|[ (]node:/.test(reader);
}

async function importWatchingEnvironment(file: string, onRead: (name: string) => void): Promise<unknown> {
  const { createJiti } = await import('jiti');
  // A cache on disk would keep a copy of any credential in the file.
  const jiti = createJiti(import.meta.url, { alias: { grandstand: LIBRARY }, fsCache: false, moduleCache: false });
  const environment = process.env;
  process.env = new Proxy(environment, {
    get(target, name) {
      if (typeof name === 'string' && !isReadByLoader()) onRead(name);
      return Reflect.get(target, name);
    },
    set: (target, name, value) => Reflect.set(target, name, value),
  });
  try {
    return await jiti.import(file, { default: true });
  } finally {
    process.env = environment;
  }
}

/**
 * Gives the default export of a TypeScript or JavaScript scenario, which can import `grandstand` wherever it is. What
 * it takes from the environment joins `secrets` at once, since it may print that or throw it before it has loaded.
 */
export async function importScenarioModule(
  file: string,
  secrets: Secrets,
): Promise<{ input: unknown; variables: Variable[] }> {
  const names = namesReadBy.get(file) ?? new Set<string>();
  namesReadBy.set(file, names);
  // A function may read a variable long after the import.
  for (const [, name = ''] of (await readFile(file, 'utf8')).matchAll(/\benv(?:\??\.|\[['"`])(\w+)/g)) names.add(name);

  // There is one process.env to watch, so imports take turns.
  const imported = lastImport.then(async () => {
    const environment = process.env;
    const variables = new Map<string, Variable>();
    function note(name: string): void {
      const value = environment[name];
      if (typeof value !== 'string' || value === '' || SYSTEM_VARIABLE.test(name)) return;
      names.add(name);
      variables.set(name, { name, value });
      secrets.addVariable({ name, value });
    }
    names.forEach(note);
    // The module may itself set a variable that only its functions read.
    const input = await importWatchingEnvironment(file, note).finally(() => names.forEach(note));
    return { input, variables: [...variables.values()] };
  });
  lastImport = imported.catch(() => undefined);
  return imported;
}
