/** What follows from a scenario's `components` and `proxies` before anything is started. */
import { isIPv6 } from 'node:net';
import type { DeclaredComponent, DeclaredParts } from '../../contract/component-schema.ts';
import { componentsNamed, kindOfName } from '../../faults/component.ts';
import type { FaultCatalog } from '../../faults/fault-kind.ts';
import type { Address } from '../../faults/proxy/tcp-proxy.ts';
import { OWN_FAULTS } from '../../faults/table.ts';
import type { TargetOutline } from '../targets/target-outline.ts';

/** The keys of the commands that drive a component that the run does not start. */
export const DRIVING_KEYS = ['kill', 'stop', 'start', 'pause', 'resume'] as const;

export interface NamedComponent {
  readonly name: string;
  readonly kind: string;
  readonly declared: DeclaredComponent;
}

export function componentsIn({ components = {} }: DeclaredParts): NamedComponent[] {
  return Object.entries(components).map(([name, declared]) => ({ name, kind: kindOfName(name), declared }));
}

/** Whether the run would notice the end of any component. */
export const noticesCrashes = (parts: DeclaredParts): boolean =>
  componentsIn(parts).some(({ declared }) => (declared.run ?? declared.ready) !== undefined);

/** The commands that the fault with this key needs of a component, and that it does not have. */
export function missingCommands(key: string, declared: DeclaredComponent): string[] {
  const kind = OWN_FAULTS.kinds[key];
  if (kind?.on !== 'components' || declared.run !== undefined) return [];
  const has = (command: (typeof DRIVING_KEYS)[number]): boolean => declared[command] !== undefined;
  return kind.commands.filter(
    (command) => !has(command) && !(key === 'rollingRestart' && command === 'kill' && has('stop')),
  );
}

/** What faults can act on in a user's system. Components such as `edge-1` and `edge-2` can be restarted in turn. */
export function ownCatalog(parts: DeclaredParts): FaultCatalog {
  const all = componentsIn(parts);
  return {
    kinds: OWN_FAULTS.kinds,
    components: all.map(({ name }) => name),
    replicated: [...new Set(all.map(({ kind }) => kind))].filter((kind) => componentsNamed(all, kind).length > 1),
    routes: Object.keys(parts.proxies ?? {}),
    canTake: (key, word) => componentsNamed(all, word).every(({ declared }) => !missingCommands(key, declared).length),
  };
}

/** Reads `host:port`, `[::1]:port` or a port alone, which is on loopback. Gives undefined for anything else. */
export function readAddress(text: string): Address | undefined {
  const [, inBrackets, name, digits] = /^(?:(?:\[([^\]]+)\]|([\w.-]*)):)?(\d{1,5})$/.exec(text.trim()) ?? [];
  const port = Number(digits);
  if (!(port >= 1 && port <= 65_535) || (inBrackets !== undefined && !isIPv6(inBrackets))) return undefined;
  return { host: inBrackets ?? (name || '127.0.0.1'), port };
}

/** For a scenario that has been validated. */
export function validAddress(text: string): Address {
  const address = readAddress(text);
  if (address === undefined) throw new Error('An address of a proxy is not host:port.');
  return address;
}

/** Viewers are taken to go through a proxy if one of their URLs has its port. */
export function outlineProxies(
  { proxies = {} }: DeclaredParts,
  urls: readonly string[],
): NonNullable<TargetOutline['proxies']> {
  const ports = Object.values(proxies).map(({ listen }) => String(readAddress(listen)?.port));
  return { count: ports.length, carryViewers: urls.some((url) => ports.includes(URL.parse(url)?.port ?? '')) };
}
