/** Reads scenarios for the commands and the library. This is the one place that lists the kinds of target. */

import { type LoadedScenario, type Overrides, readScenario } from '../runner/scenario-file/load.ts';
import { type ResolveOptions, resolveSource } from '../runner/scenario-file/resolve.ts';
import { objectSource } from '../runner/scenario-file/source.ts';
import { secretsForScenario } from '../runner/secrets/process-output.ts';
import { ownKind } from '../runner/targets/own-kind.ts';
import type { ResolvedScenario, TargetKindLoader } from '../runner/targets/target.ts';
import { stackKindLoader } from '../stack/kind-loader.ts';

export const TARGET_KINDS: readonly TargetKindLoader[] = [
  stackKindLoader,
  { claims: () => true, load: async () => ownKind },
];

export function loadScenario(nameOrFile: string, overrides: Overrides = {}): Promise<LoadedScenario> {
  return readScenario(nameOrFile, TARGET_KINDS, overrides);
}

/** Validates and resolves a scenario that a program built. */
export function resolveScenario(input: unknown, options: Omit<ResolveOptions, 'kinds'>): Promise<ResolvedScenario> {
  return resolveSource(objectSource('scenario', input), { ...options, kinds: TARGET_KINDS }, secretsForScenario());
}
