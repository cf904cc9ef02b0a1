import { aptPackage } from './apt-package.ts';
import { makersRelease } from './nats-sources.ts';
import { type Binary, findProgram, type ProgramSearch, usualSearch } from './program-binary.ts';

const NATS_SERVER = { name: 'nats-server', homebrewFormula: 'nats-server', oldest: { major: 2, minor: 9 } } as const;

export function findNatsServer(
  search: ProgramSearch = usualSearch([
    ...aptPackage({ program: NATS_SERVER.name, packages: [NATS_SERVER.name], file: NATS_SERVER.name }),
    makersRelease(),
  ]),
): Promise<Binary> {
  return findProgram(NATS_SERVER, search);
}
