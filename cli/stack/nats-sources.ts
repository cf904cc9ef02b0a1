import { createHash } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../contract/errors.ts';
import { type ProgramSource, runStep, STEP_TIMEOUT_MS } from './program-binary.ts';

const RELEASES_URL = 'https://github.com/nats-io/nats-server/releases/download';
const RELEASE = 'v2.10.22';

/** The makers' own build, checked against the checksums that they publish with it. */
export function makersRelease(releasesUrl: string = RELEASES_URL): ProgramSource {
  return {
    name: `the NATS project's ${RELEASE} release`,
    async unpack(workDir: string): Promise<string> {
      const build = `nats-server-${RELEASE}-${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`;
      const archive = `${build}.tar.gz`;
      const sums = String(await fetchBytes(`${releasesUrl}/${RELEASE}/SHA256SUMS`));
      const expected = sums
        .split('\n')
        .map((line) => line.trim().split(/[\s*]+/))
        .find(([, file]) => file === archive)?.[0];
      if (expected === undefined) throw new Error(`the release has no checksum for ${archive}`);
      const bytes = await fetchBytes(`${releasesUrl}/${RELEASE}/${archive}`);
      if (createHash('sha256').update(bytes).digest('hex') !== expected)
        throw new Error(`${archive} does not match its checksum`);
      await writeFile(join(workDir, archive), bytes);
      await runStep(workDir, 'tar', ['-xzf', archive, `${build}/nats-server`]);
      return join(workDir, build, 'nats-server');
    },
  };
}

async function fetchBytes(url: string): Promise<Buffer> {
  const response = await fetch(url, { signal: AbortSignal.timeout(STEP_TIMEOUT_MS) }).catch((error: Error) => {
    throw new Error(`${url}: ${messageOf(error.cause ?? error)}`);
  });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}
