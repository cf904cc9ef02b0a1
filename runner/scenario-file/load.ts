import { readdir, readFile, stat } from 'node:fs/promises';
import { dirname, extname, join, parse, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse as parseYaml } from 'yaml';
import { messageOf, UsageError } from '../../contract/errors.ts';
import { formatBytes } from '../../contract/format.ts';
import { nearestName, suggestName } from '../../contract/nearest-name.ts';
import { PACKAGE_ROOT } from '../package-root.ts';
import { secretsForScenario } from '../secrets/process-output.ts';
import type { Secrets } from '../secrets/secrets.ts';
import { type Recipe, withFaultsKept } from '../shrink/recipe.ts';
import { isShrunk, readShrunk } from '../shrink/shrunk-file.ts';
import type { ResolvedScenario, TargetKindLoader } from '../targets/target.ts';
import { LIMITS } from '../validation/limits.ts';
import { importScenarioModule, isScenarioModule } from './import-module.ts';
import { isReadableFile } from './named-files.ts';
import type { Overrides } from './overrides.ts';
import { resolveSource } from './resolve.ts';
import { describeFindings, isMapping, objectSource } from './source.ts';
import { yamlSource } from './yaml-source.ts';

export type { Overrides } from './overrides.ts';

export interface LoadedScenario extends ResolvedScenario {
  /** The absolute path of the scenario's file. For a shrunk scenario it is the original's. */
  file: string;
  /** Set if it was shrunk from another. */
  recipe?: Recipe;
}

export interface ShippedScenario {
  name: string;
  description: string;
  file: string;
}

const SHIPPED_FOLDER = fileURLToPath(new URL('scenarios', PACKAGE_ROOT));

async function shippedNames(): Promise<string[]> {
  const files = await readdir(SHIPPED_FOLDER);
  return files.flatMap((file) => (extname(file) === '.yaml' ? [parse(file).name] : [])).sort();
}

const shippedFile = (name: string): string => join(SHIPPED_FOLDER, `${name}.yaml`);

export const isShippedName = (nameOrFile: string, file: string): boolean => file === shippedFile(nameOrFile);

export async function shippedScenarios(): Promise<ShippedScenario[]> {
  const read = async (name: string): Promise<ShippedScenario> => {
    const file = shippedFile(name);
    return { name, description: String(parseYaml(await readFile(file, 'utf8')).description ?? '').trim(), file };
  };
  return Promise.all((await shippedNames()).map(read));
}

async function findFile(nameOrFile: string): Promise<string> {
  const isBareName = /^[^./\\]+$/.test(nameOrFile);
  const shipped = isBareName ? await shippedNames() : [];
  if (shipped.includes(nameOrFile)) return shippedFile(nameOrFile);
  const file = resolve(nameOrFile);
  if (isReadableFile(file)) return file;
  const siblings = await readdir(dirname(file)).catch((): string[] => []);
  const { base, dir } = parse(nameOrFile);
  if (siblings.includes(base)) throw new UsageError(`${nameOrFile} is not a file that can be read`);
  const scenarioFiles = siblings.filter((name) => /\.(ya?ml|json)$/i.test(name) || isScenarioModule(name));
  const nearestFile = nearestName(base, scenarioFiles);
  if (isBareName) {
    const choices = nearestFile ? [...shipped, nearestFile] : shipped;
    throw new UsageError(`no shipped scenario is named "${nameOrFile}": ${suggestName(nameOrFile, choices)}`);
  }
  throw new UsageError(
    `there is no file ${nameOrFile}${nearestFile ? `: did you mean ${join(dir, nearestFile)}?` : ''}`,
  );
}

async function readText(file: string, origin: string): Promise<string> {
  if ((await stat(file)).size > LIMITS.fileBytes)
    throw new UsageError(`${origin}: the limit for a scenario file is ${formatBytes(LIMITS.fileBytes)}`);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(await readFile(file));
  } catch (error) {
    throw new UsageError(
      `${origin}: ${error instanceof TypeError ? 'is not UTF-8: save it as that' : messageOf(error)}`,
    );
  }
}

/** Runs a TypeScript or JavaScript scenario, and notes what it takes from the environment. */
async function moduleSource(file: string, origin: string, secrets: Secrets) {
  try {
    const { input, variables } = await importScenarioModule(file, secrets);
    if (!isMapping(input) || !('target' in input || 'viewers' in input))
      throw new UsageError('must have a default export: export default defineScenario({ ... })');
    return { source: objectSource(origin, input), variables };
  } catch (error) {
    const trace = error instanceof Error ? `${error.message}${error.stack}` : '';
    const line = Number.parseInt(trace.split(`${file}:`)[1] ?? '', 10) || undefined;
    const message = secrets.redact(messageOf(error)).split('\n')[0]?.trim() ?? '';
    throw new UsageError(describeFindings([{ origin, line, message }]));
  }
}

/** Reads a shipped scenario or a file. Throws one `UsageError` that lists all that is wrong with it. */
export async function readScenario(
  nameOrFile: string,
  kinds: readonly TargetKindLoader[],
  overrides: Overrides,
  mayBeShrunk: boolean = true,
): Promise<LoadedScenario> {
  const file = await findFile(nameOrFile);
  const origin = file === resolve(nameOrFile) ? nameOrFile : file;
  const text = await readText(file, origin);
  const secrets = secretsForScenario();
  const { source, variables } = isScenarioModule(file)
    ? await moduleSource(file, origin, secrets)
    : { source: yamlSource(text, origin, /\.json[c5]?$/i.test(file)), variables: [] };
  if (mayBeShrunk && !isScenarioModule(file) && isShrunk(source.input))
    return readRecipe(readShrunk(source, file, overrides), kinds);
  const options = { kinds, baseDir: dirname(file), name: parse(file).name, overrides, variables };
  return { ...(await resolveSource(source, options, secrets)), file };
}

/** Reads the scenario that another was shrunk from, and makes it smaller in the same way. */
export async function readRecipe(recipe: Recipe, kinds: readonly TargetKindLoader[]): Promise<LoadedScenario> {
  return { ...withFaultsKept(await readScenario(recipe.from, kinds, recipe.overrides, false), recipe.faults), recipe };
}
