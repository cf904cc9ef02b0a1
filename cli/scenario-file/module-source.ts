import { messageOf, UsageError } from '../../contract/errors.ts';
import type { Variable } from './environment.ts';
import { importScenarioModule } from './import-module.ts';
import { redactor } from './redact.ts';
import { describeFindings, isMapping, type Source } from './source.ts';

/** Kept for the life of the process, because a module that Node has cached does not read its variables again. */
const namesReadBy = new Map<string, Set<string>>();
let lastImport: Promise<unknown> = Promise.resolve();

/** The loader and Node read variables of their own, such as HOME, which are no secrets of the scenario's. */
function isReadByLoader(): boolean {
  const reader = new Error().stack?.split('\n')[3] ?? '';
  return /node_modules[\\/](jiti|vitest|vite)[\\/]|[ (]node:/.test(reader);
}

async function importWatchingEnvironment(file: string, names: Set<string>): Promise<unknown> {
  const environment = process.env;
  process.env = new Proxy(environment, {
    get(target, name) {
      if (typeof name === 'string' && !isReadByLoader()) names.add(name);
      return Reflect.get(target, name);
    },
    set: (target, name, value) => Reflect.set(target, name, value),
  });
  try {
    return await importScenarioModule(file);
  } finally {
    process.env = environment;
  }
}

/** Runs a TypeScript or JavaScript scenario, and notes what it takes from the environment. */
export async function moduleSource(
  file: string,
  text: string,
  origin: string,
): Promise<{ source: Source; variables: Variable[] }> {
  const names = namesReadBy.get(file) ?? new Set<string>();
  namesReadBy.set(file, names);
  // A function may read a variable long after the import.
  for (const [, name = ''] of text.matchAll(/\benv(?:\??\.|\[['"`])(\w+)/g)) names.add(name);
  const variables = (): Variable[] =>
    [...names].flatMap((name) => {
      const value = process.env[name];
      return typeof value === 'string' && value !== '' ? [{ name, value }] : [];
    });

  // There is one process.env to watch, so imports take turns.
  const imported = lastImport.then(() => importWatchingEnvironment(file, names));
  lastImport = imported.catch(() => undefined);
  try {
    const input = await imported;
    if (!isMapping(input) || !('target' in input || 'viewers' in input))
      throw new UsageError('must have a default export: export default defineScenario({ ... })');
    return { source: { origin, input, findings: [], lineOf: () => undefined }, variables: variables() };
  } catch (error) {
    const trace = error instanceof Error ? `${error.message}${error.stack}` : '';
    const line = Number.parseInt(trace.split(`${file}:`)[1] ?? '', 10) || undefined;
    const message = redactor(variables(), [], new Set())(messageOf(error).split('\n')[0]?.trim() ?? '');
    throw new UsageError(describeFindings([{ origin, line, message }]));
  }
}
