import { extname } from 'node:path';
import { fileURLToPath } from 'node:url';

// Workers load this file to get a scenario's functions, so it imports neither zod nor yaml.

const LIBRARY = fileURLToPath(new URL(`../library${extname(import.meta.url)}`, import.meta.url));

export function isScenarioModule(file: string): boolean {
  return /\.[cm]?[jt]s$/i.test(file);
}

/** The default export of a TypeScript or JavaScript scenario, which can import `grandstand` wherever it is. */
export async function importScenarioModule(file: string): Promise<unknown> {
  const { createJiti } = await import('jiti');
  // A cache on disk would keep a copy of any credential in the file.
  const jiti = createJiti(import.meta.url, { alias: { grandstand: LIBRARY }, fsCache: false, moduleCache: false });
  return jiti.import(file, { default: true });
}
