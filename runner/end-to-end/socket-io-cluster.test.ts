import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { exampleFile } from '../../loadgen/protocols/example-server.fixture.ts';
import { PortClaims } from '../../stack/processes/ports.ts';
import { runCli, scratchDir } from './cli.fixture.ts';

/** A copy of the example on free ports. */
async function copyOfExample() {
  const [folder, claims] = [scratchDir(), new PortClaims()];
  onTestFinished(() => claims.release());
  symlinkSync(fileURLToPath(new URL('../../node_modules', import.meta.url)), join(folder, 'node_modules'));
  const ports = new Map<string, number>();
  for (const name of ['-loss.yaml', '-server.mjs', '.conf'].map((end) => `socket-io-cluster${end}`)) {
    const text = readFileSync(exampleFile(name), 'utf8');
    for (const [port] of text.matchAll(/\b84\d\d\b/g)) if (!ports.has(port)) ports.set(port, await claims.claim());
    writeFileSync(
      join(folder, name),
      text.replace(/\b84\d\d\b/g, (port) => String(ports.get(port))),
    );
  }
  return join(folder, 'socket-io-cluster-loss.yaml');
}

test('of six faults on the cluster, only the reset loses events, and as many as the nodes did not send', async () => {
  const sooner = [1500, 1900, 2300, 3100, 4500, 4900].flatMap((at, index) => [
    `faults.${index}.at=${at}ms`,
    `faults.${index}.for=300ms`,
  ]);
  const smaller = ['duration=5500ms', 'drain=1s', 'publish.at=1400ms', 'publish.rate=20/s', 'viewers.0.over=0'];
  const settings = [...sooner, ...smaller, 'viewers.0.count=20', 'generator.maxLag=20s'];
  const { result, output, outDir } = await runCli(
    await copyOfExample(),
    settings.flatMap((setting) => ['--set', setting]),
  );
  expect(result?.verdict, output).toBe('fail');
  const [first, second] = [1, 2].map((node) =>
    JSON.parse(/^\{.*/m.exec(readFileSync(join(outDir, `logs/node-${node}.log`), 'utf8'))[0]),
  );
  expect([first.viewers, second.viewers]).toEqual([10, 10]);
  expect(result.deliveries.delivered).toBe(first.sent + second.sent);
  expect(result.deliveries.lost).toBe(first.sent - second.sent);
  expect(result.deliveries.lost).toBeGreaterThan(0);
  expect(result.faults.map(({ error }) => error)).toEqual(Array(6).fill(null));
  expect(result.faults[3]).toMatchObject({ name: 'reset node-2-redis', recovered: false });
  expect(result.system.crashes).toBe(0);
});
