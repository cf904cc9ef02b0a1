import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../contract/errors.ts';

const RELEASES_URL = 'https://github.com/nats-io/nats-server/releases/download';
const RELEASE = 'v2.10.22';
const STEP_TIMEOUT_MS = 180_000;

/** Somewhere to get nats-server from, with no root. */
export interface NatsSource {
  readonly name: string;
  /** Downloads it into an empty folder, checks it, and gives the path of the program. */
  unpack(workDir: string): Promise<string>;
}

/** apt checks the package against the checksum in its signed lists. */
export const aptPackage: NatsSource = {
  name: "the system's apt packages",
  async unpack(workDir: string): Promise<string> {
    const download = (...options: string[]): Promise<void> =>
      run(workDir, 'apt-get', [...options, 'download', 'nats-server']);
    try {
      await download();
    } catch {
      // A fresh machine's lists are empty or stale, and only root may refresh them.
      const options = await privateAptState(workDir);
      // One broken repository fails the update, though the lists that matter may have come.
      await run(workDir, 'apt-get', [...options, 'update']).catch(() => {});
      await download(...options);
    }
    const archive = (await readdir(workDir)).find((file) => file.endsWith('.deb'));
    if (archive === undefined) throw new Error('apt-get downloaded no package');
    await run(workDir, 'dpkg', ['-x', archive, 'package']);
    const files = await readdir(join(workDir, 'package'), { recursive: true });
    const program = files.find((file) => file.endsWith('bin/nats-server'));
    if (program === undefined) throw new Error(`${archive} holds no nats-server`);
    return join(workDir, 'package', program);
  },
};

/** The makers' own build, checked against the checksums that they publish with it. */
export function makersRelease(releasesUrl: string = RELEASES_URL): NatsSource {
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
      await run(workDir, 'tar', ['-xzf', archive, `${build}/nats-server`]);
      return join(workDir, build, 'nats-server');
    },
  };
}

/** Options that keep apt's lists and cache in `workDir`, and that stop its hooks from touching the system's. */
async function privateAptState(workDir: string): Promise<string[]> {
  await mkdir(join(workDir, 'lists', 'partial'), { recursive: true });
  const hooks = ['Pre-Invoke', 'Post-Invoke', 'Post-Invoke-Success'];
  const config = join(workDir, 'apt.conf');
  await writeFile(config, hooks.map((hook) => `#clear APT::Update::${hook};\n`).join(''));
  return ['-c', config, '-o', `Dir::State::Lists=${join(workDir, 'lists')}`, '-o', `Dir::Cache=${workDir}`];
}

async function fetchBytes(url: string): Promise<Buffer> {
  const response = await fetch(url, { signal: AbortSignal.timeout(STEP_TIMEOUT_MS) }).catch((error: Error) => {
    throw new Error(`${url}: ${messageOf(error.cause ?? error)}`);
  });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

async function run(cwd: string, command: string, args: string[]): Promise<void> {
  await promisify(execFile)(command, args, { cwd, timeout: STEP_TIMEOUT_MS });
}
