import { existsSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import { StartError } from '../../contract/errors.ts';
import { PACKAGE_ROOT } from '../package-root.ts';

/** The collectors and readers that are used here are inside clinic's packages, and may move in another major version. */
const MAJOR_VERSION = 13;
const HOW_TO_GET = `Get it with: npm install --global clinic@${MAJOR_VERSION}`;

function manifestFrom(place: string | URL): string | undefined {
  try {
    return createRequire(place).resolve('clinic/package.json');
  } catch {
    return undefined;
  }
}

/** The path of clinic's package.json: in the current project, beside Grandstand, or behind `clinic` on the PATH. */
export function findClinic(): string {
  const commands = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'clinic'));
  const places = [join(process.cwd(), '/'), PACKAGE_ROOT, ...commands.filter(existsSync).map((at) => realpathSync(at))];
  const manifest = places.map(manifestFrom).find((found) => found !== undefined);
  if (manifest === undefined) throw new StartError(`--profile needs clinic, which is not installed. ${HOW_TO_GET}`);
  const { version } = createRequire(manifest)(manifest);
  if (Number.parseInt(version, 10) === MAJOR_VERSION) return manifest;
  throw new StartError(`--profile needs clinic ${MAJOR_VERSION}, and ${manifest} is ${version}. ${HOW_TO_GET}`);
}
