import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { loadScenario } from '../../cli/scenarios.ts';
import { UsageError } from '../../contract/errors.ts';
import type { Overrides } from './load.ts';

export const OWN = `duration: 30s
target:
  protocol: websocket
  url: ws://127.0.0.1:8080/live
  fields: { sequence: seq, sentAt: ts }
publish:
  url: http://127.0.0.1:8080/publish
viewers:
  - { name: steady, count: 100, over: 10s }
`;

export const STACK = `duration: 30s
target: { stack: match }
viewers:
  - { name: steady, count: 100, over: 10s }
`;

/** Adds lines to the target of `OWN`. */
export const ownWith = (...lines: string[]) => OWN.replace('publish:\n', () => `  ${lines.join('\n  ')}\npublish:\n`);

/** Writes files to a folder that lasts for the test, and gives the path of the first. */
export function save(files: Record<string, string | Uint8Array>) {
  const folder = mkdtempSync(join(tmpdir(), 'grandstand-scenario-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return join(folder, Object.keys(files)[0]!);
}

export const load = (text: string, overrides?: Overrides, name = 'feed.yaml') =>
  loadScenario(save({ [name]: text }), overrides);

/** The lines of the refusal, less the folder. */
export async function refusal(text: string | Uint8Array, overrides?: Overrides, name = 'feed.yaml') {
  const file = save({ [name]: text });
  const error = await loadScenario(file, overrides).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  return (error as Error).message.replaceAll(file, name).split('\n');
}
