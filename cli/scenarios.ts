/** Reads scenarios for the commands and the library. This is the one place that lists the kinds of target. */

import { type LoadedScenario, type Overrides, readScenario } from '../runner/scenario-file/load.ts';
import { type ResolveOptions, resolveObject } from '../runner/scenario-file/resolve.ts';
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

export function resolveScenario(input: unknown, options: Omit<ResolveOptions, 'kinds'>): Promise<ResolvedScenario> {
  return resolveObject(input, { ...options, kinds: TARGET_KINDS });
}
