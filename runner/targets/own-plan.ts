import { readFile } from 'node:fs/promises';
import { UsageError } from '../../contract/errors.ts';
import { loadsOf } from '../../contract/loads.ts';
import { planSteps } from '../../contract/steps.ts';
import type { TlsFiles } from '../../contract/target-schema.ts';
import type { TlsMaterial } from '../../loadgen/plan/plan.ts';
import { ALL_SCHEMES } from '../../loadgen/protocols/catalog.ts';
import { type MachineLimits, snapshotConnections } from '../machine/sizing.ts';
import { accountsFor } from '../scenario-file/accounts-file.ts';
import type { OwnScenario } from './own-scenario.ts';
import { readEncoding } from './read-encoding.ts';
import type { Target } from './target.ts';

const readText = async (file: string): Promise<string> => new TextDecoder().decode(await readFile(file));

export async function readTls(files: TlsFiles | undefined): Promise<TlsMaterial | undefined> {
  if (files === undefined) return undefined;
  const [ca, cert, key] = await Promise.all([files.ca, files.cert, files.key].map((file) => file && readText(file)));
  return { ca, cert, key, servername: files.serverName };
}

async function readTokens(file: string): Promise<string[]> {
  const text = await readText(file);
  if (/[\0\ufffd]/.test(text)) throw new UsageError('The file in target.tokens is not UTF-8: save it as that.');
  const tokens = text.split(/[\r\n]+/).flatMap((line) => line.trim() || []);
  if (tokens.length === 0) throw new UsageError('The file in target.tokens has no tokens: write one on each line.');
  return tokens;
}

/** Splits the user's target into plain data, with its files read, and a reference to the module with its functions. */
export async function planOwnTarget(
  scenario: OwnScenario,
  file: string | undefined,
  limits: MachineLimits,
): Promise<Pick<Target, 'planned' | 'sequenced' | 'code' | 'load'>> {
  const { protocol, tls, tokens, decode, state, steps, accounts, shareAccounts, ...plain } = scenario.target;
  const parts = [protocol, tokens, decode, state?.apply, scenario.driver, ...(steps ?? [])];
  const hasCode = parts.some((part) => typeof part === 'function');
  if (hasCode && file === undefined) {
    throw new UsageError('A scenario with functions must be a file, since each worker process loads it for itself.');
  }
  const { requests, checks, driver, audit } = scenario;
  return {
    load: loadsOf(scenario).length > 0 || driver || audit ? { requests, checks } : undefined,
    planned: {
      ...plain,
      snapshot: plain.snapshot && {
        ...plain.snapshot,
        connections: snapshotConnections(plain.snapshot.connections, limits),
      },
      protocol: typeof protocol === 'string' ? protocol : undefined,
      encoding: await readEncoding(plain.encoding),
      schemes: ALL_SCHEMES,
      tls: await readTls(tls),
      tokens: typeof tokens === 'string' ? await readTokens(tokens) : undefined,
      accounts: accounts === undefined ? undefined : accountsFor(accounts, scenario.viewers, shareAccounts),
      steps: steps && planSteps(steps),
    },
    sequenced: plain.fields.sequence !== undefined || decode !== undefined,
    code: hasCode && file !== undefined ? { scenarioFile: file } : undefined,
  };
}
