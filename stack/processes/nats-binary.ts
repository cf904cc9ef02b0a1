import { createHash } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { download } from '../../loadgen/http/call.ts';
import { aptPackage } from './apt-package.ts';
import {
  type Binary,
  defaultSearch,
  findProgram,
  type ProgramSearch,
  type ProgramSource,
  runStep,
  STEP_TIMEOUT_MS,
} from './program-binary.ts';

export interface Release {
  readonly url: string;
  readonly version: string;
  /** The checksum of each archive, by system and processor. They are not downloaded, since they could be changed with it. */
  readonly sha256: Readonly<Record<string, string>>;
}

export const NATS_RELEASE: Release = {
  url: 'https://github.com/nats-io/nats-server/releases/download',
  version: 'v2.15.1',
  sha256: {
    'darwin-amd64': '3cba5976a4fbd022669d3401cab4147faeb2b4c079712c882edb9ae4e52feb06',
    'darwin-arm64': 'ed0fe39222ec2e317c4d0e1a9cdc16c63ec523d94f9355d24a902a4db2655ffd',
    'linux-amd64': 'bf5edc7b1ce98e885c368cb43a886eb148dc5d0551d99f3cf6141fb5e1954c70',
    'linux-arm64': 'e2fbab4cad7d3c76e3052eb959570393c9d73ba756b70bf8e9eea61e9ae6d49c',
  },
};

export function officialRelease({ url, version, sha256 }: Release = NATS_RELEASE): ProgramSource {
  return {
    name: `the NATS project's ${version} release`,
    async unpack(workDir: string): Promise<string> {
      const system = `${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`;
      const build = `nats-server-${version}-${system}`;
      const archive = `${build}.tar.gz`;
      const expected = sha256[system];
      if (expected === undefined) throw new Error(`Grandstand has no checksum for ${archive}`);
      const bytes = await download(`${url}/${version}/${archive}`, STEP_TIMEOUT_MS);
      if (createHash('sha256').update(bytes).digest('hex') !== expected)
        throw new Error(`${archive} does not match its checksum`);
      await writeFile(join(workDir, archive), bytes);
      await runStep(workDir, 'tar', ['-xzf', archive, `${build}/nats-server`]);
      return join(workDir, build, 'nats-server');
    },
  };
}

const NATS_SERVER = { name: 'nats-server', homebrewFormula: 'nats-server', oldest: { major: 2, minor: 9 } } as const;

export function findNatsServer(
  search: ProgramSearch = defaultSearch([
    ...aptPackage({ program: NATS_SERVER.name, packages: [NATS_SERVER.name], file: NATS_SERVER.name }),
    officialRelease(),
  ]),
): Promise<Binary> {
  return findProgram(NATS_SERVER, search);
}
