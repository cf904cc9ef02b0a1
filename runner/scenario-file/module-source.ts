import { messageOf, UsageError } from '../../contract/errors.ts';
import type { Secrets } from '../secrets/secrets.ts';
import type { Variable } from '../secrets/variables.ts';
import { importScenarioModule } from './import-module.ts';
import { describeFindings, isMapping, type Source } from './source.ts';

/** Runs a TypeScript or JavaScript scenario, and notes what it takes from the environment. */
export async function moduleSource(
  file: string,
  origin: string,
  secrets: Secrets,
): Promise<{ source: Source; variables: Variable[] }> {
  try {
    const { input, variables } = await importScenarioModule(file, secrets);
    if (!isMapping(input) || !('target' in input || 'viewers' in input))
      throw new UsageError('must have a default export: export default defineScenario({ ... })');
    return { source: { origin, input, findings: [], lineOf: () => undefined }, variables };
  } catch (error) {
    const trace = error instanceof Error ? `${error.message}${error.stack}` : '';
    const line = Number.parseInt(trace.split(`${file}:`)[1] ?? '', 10) || undefined;
    const message = secrets.redact(messageOf(error)).split('\n')[0]?.trim() ?? '';
    throw new UsageError(describeFindings([{ origin, line, message }]));
  }
}
