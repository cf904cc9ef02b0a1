import { cp, mkdir, readdir, rename, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { librariesOf, type ProgramSource, runStep } from './program-binary.ts';

export interface AptContents {
  readonly program: string;
  /** The program's package, and those of any shared libraries that a plain system lacks. */
  readonly packages: readonly string[];
  /** The program's file in them, which need not have the name that it is run by. */
  readonly file: string;
}

/** A source on Linux, and none elsewhere. apt checks each package against the checksum in its signed lists. */
export function aptPackage({ program, packages, file }: AptContents): ProgramSource[] {
  async function unpack(workDir: string): Promise<string> {
    const download = (...options: string[]): Promise<void> =>
      runStep(workDir, 'apt-get', [...options, 'download', ...packages]);
    try {
      await download();
    } catch {
      // A fresh machine's lists are empty or stale, and only root may refresh them.
      const options = await privateAptState(workDir);
      // One broken repository fails the update, though the lists that matter may have come.
      await runStep(workDir, 'apt-get', [...options, 'update']).catch(() => {});
      await download(...options);
    }
    const archives = (await readdir(workDir)).filter((name) => name.endsWith('.deb'));
    if (archives.length === 0) throw new Error('apt-get downloaded no package');
    for (const archive of archives) await runStep(workDir, 'dpkg', ['-x', archive, 'package']);
    const root = join(workDir, 'package');
    const files = await readdir(root, { recursive: true });
    const found = files.find((name) => name.endsWith(`bin/${file}`));
    if (found === undefined) throw new Error(`${archives.join(', ')} holds no ${file}`);
    const path = join(workDir, program);
    await rename(join(root, found), path);
    for (const library of files.filter((name) => /\.so(\.\d+)+$/.test(name)))
      await cp(join(root, library), join(librariesOf(path), basename(library)), { dereference: true });
    return path;
  }
  return process.platform === 'linux' ? [{ name: "the system's apt packages", unpack }] : [];
}

/** Options that keep apt's lists and cache in `workDir`, and that stop its hooks from touching the system's. */
async function privateAptState(workDir: string): Promise<string[]> {
  await mkdir(join(workDir, 'lists', 'partial'), { recursive: true });
  const hooks = ['Pre-Invoke', 'Post-Invoke', 'Post-Invoke-Success'];
  const config = join(workDir, 'apt.conf');
  await writeFile(config, hooks.map((hook) => `#clear APT::Update::${hook};\n`).join(''));
  return ['-c', config, '-o', `Dir::State::Lists=${join(workDir, 'lists')}`, '-o', `Dir::Cache=${workDir}`];
}
