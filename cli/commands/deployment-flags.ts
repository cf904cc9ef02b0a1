import type { Deployment } from '../../capacity/capacity-schema.ts';
import { FLEET_SETTINGS, GATEWAY_SETTINGS, USUAL_DEPLOYMENT } from '../../capacity/planning/deployment.ts';
import { UsageError } from '../../contract/errors.ts';
import { UnitError } from '../../contract/units.ts';

const SETTINGS = { ...FLEET_SETTINGS, ...GATEWAY_SETTINGS };

export type DeploymentFlags = { readonly [Name in keyof typeof SETTINGS]?: string };

/** Turns a `UnitError` into a `UsageError` that names the flag. */
export function namingFlag<Value>(flag: string, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    throw error instanceof UnitError ? new UsageError(`${flag}: ${error.message}`) : error;
  }
}

/** A value that no flag gives is taken from `base`, which may come from an earlier plan. */
export function deploymentOf(flags: DeploymentFlags, groups: number, base: Deployment = USUAL_DEPLOYMENT): Deployment {
  const deployment = { ...base };
  for (const [name, { flag, read }] of Object.entries(SETTINGS)) {
    const text = flags[name as keyof DeploymentFlags];
    if (text === undefined) continue;
    const change = namingFlag(flag, () => read(text, deployment, groups));
    Object.assign(deployment, change);
  }
  return deployment;
}
