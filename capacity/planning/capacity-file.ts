import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Result } from '../../contract/result.ts';
import { usesTls } from '../../loadgen/protocols/catalog.ts';
import { gatewaysFor } from '../../runner/machine/sizing.ts';
import { browserScript } from '../../runner/outputs/browser-script.ts';
import { setAside } from '../../runner/outputs/out-dir.ts';
import { saveDocuments, saveJson } from '../../runner/outputs/outputs.ts';
import { readSavedFile } from '../../runner/outputs/saved-file.ts';
import type { ResolvedScenario } from '../../runner/targets/target.ts';
import { CAPACITY_FORMAT_VERSION, type Capacity, type Limit } from '../capacity-schema.ts';
import { capacityHtml, PLAN_SCRIPT } from '../report/capacity-html.ts';
import { parseCapacity } from '../report/read-capacity.ts';
import { calibrate } from '../search/calibrate.ts';
import type { Meter } from './meter.ts';

/** A search before its first trial. */
export function emptyCapacity(
  { scenario, kind, shown }: ResolvedScenario,
  machine: Result['machine'],
  meter: Meter,
): Capacity {
  const { name, urls } = kind.outline(scenario);
  const unfinished: Limit = { by: 'unfinished', at: null, reasons: [] };
  return {
    formatVersion: CAPACITY_FORMAT_VERSION,
    finished: false,
    maxViewers: null,
    viewersLimit: unfinished,
    maxJoinRate: null,
    joinRateLimit: unfinished,
    joinCrowd: null,
    trials: [],
    calibration: calibrate([], 1),
    conditions: {
      gateways: meter.instances || gatewaysFor({ scenario, kind }, machine),
      protocol: name,
      loopback: urls.every((url) => /^[^/]*\/\/([^/@]*@)?(127\.[\d.]+|localhost|\[::1\])([:/?]|$)/.test(url)),
      tls: urls.some(usesTls),
      meter: meter.kind,
      components: meter.components,
      startedAt: new Date().toISOString(),
    },
    plan: null,
    scenario: shown,
    machine,
    versions: {},
  };
}

export const readCapacityFile = (file: string): Promise<Capacity> =>
  readSavedFile(file, 'capacity.json', parseCapacity);

export const capacityPage = async (capacity: Capacity): Promise<string> =>
  capacityHtml(capacity, await browserScript(PLAN_SCRIPT));

/** Throws a `SaveError`. */
export async function saveCapacity(outDir: string, capacity: Capacity): Promise<void> {
  await saveJson(outDir, 'capacity.json', capacity);
  await saveDocuments(outDir, { 'capacity.html': capacityPage }, capacity);
}

export async function clearPlan(outDir: string): Promise<void> {
  await rm(join(outDir, 'capacity.html'), { force: true });
  await setAside(join(outDir, 'capacity.json'));
}

export async function clearSearch(outDir: string): Promise<void> {
  await clearPlan(outDir);
  // A folder of that name with no first trial in it is someone else's.
  if (existsSync(join(outDir, 'trials', '01-viewers'))) await setAside(join(outDir, 'trials'));
}
