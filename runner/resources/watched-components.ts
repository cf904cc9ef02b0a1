import type { DeclaredParts } from '../../contract/component-schema.ts';
import { suggestName } from '../../contract/nearest-name.ts';
import type { Target } from '../targets/target.ts';

/** The names of the components whose CPU and memory can be read. */
export function watchedNames({ components = {} }: DeclaredParts): string[] {
  return Object.entries(components).flatMap(([name, { run, pid, metrics }]) =>
    (run ?? pid ?? metrics) === undefined ? [] : name,
  );
}

/** Why a component of this name can have no figures, if it cannot. */
export function whyUnwatched(name: string, parts: DeclaredParts): string | undefined {
  const declared = Object.keys(parts.components ?? {});
  if (watchedNames(parts).includes(name)) return undefined;
  if (declared.includes(name)) return `the CPU and memory of "${name}" cannot be read: give it run, pid or metrics`;
  if (declared.length === 0) return 'the scenario has no components';
  return `no component is named "${name}": ${suggestName(name, declared)}`;
}

/** `pid` and `metrics` come before the process that `run` started, which may only be a client, as `docker run` is. */
export function watchedComponents(parts: DeclaredParts, started: Target['processes']): Target['processes'] {
  return watchedNames(parts).map((name) => {
    const { pid, metrics } = parts.components?.[name] ?? {};
    const own = started.find((component) => component.name === name);
    return { name, url: undefined, metricsUrl: metrics, pid: () => pid ?? own?.pid() };
  });
}
