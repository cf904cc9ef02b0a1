/** Every protocol's definition, for the controller. A worker must not import this, as it loads zod and all protocols. */

import { z } from 'zod';
import * as quantities from '../../contract/quantity-schemas.ts';
import type { ProtocolDefinition, SchemaTools } from './definition.ts';
import { type Schemes, schemeOf } from './schemes.ts';
import { loadProtocol, PROTOCOL_FILES, type ProtocolName } from './table.ts';

type HasOptions = { options?(tools: SchemaTools): z.ZodRawShape };
type Intersection<Union> = (Union extends unknown ? (one: Union) => void : never) extends (all: infer All) => void
  ? All
  : never;
type OptionKeys<Definition extends HasOptions> = Intersection<ReturnType<NonNullable<Definition['options']>>>;
type AnyDefinition = Awaited<ReturnType<(typeof PROTOCOL_FILES)[ProtocolName]>>['definition'];

/** The schemas of the keys that these protocols or publishers add. */
export function optionKeysOf<Definition extends HasOptions>(...definitions: Definition[]): OptionKeys<Definition> {
  return Object.assign({}, ...definitions.map((definition) => definition.options?.({ z, ...quantities })));
}

export const PROTOCOL_NAMES = Object.keys(PROTOCOL_FILES) as ProtocolName[];

export const PROTOCOLS: Readonly<Record<string, ProtocolDefinition>> = Object.fromEntries(
  await Promise.all(PROTOCOL_NAMES.map(async (name) => [name, await loadProtocol(name)])),
);

/** The keys that protocols add to `target`. */
export const PROTOCOL_OPTIONS = optionKeysOf(...Object.values(PROTOCOLS)) as OptionKeys<AnyDefinition>;
export type ProtocolOptions = z.output<z.ZodObject<OptionKeys<AnyDefinition>>>;

/** The schemes of all protocols. A scenario's own protocol may use any of them. */
export const ALL_SCHEMES: Schemes = Object.assign({}, ...Object.values(PROTOCOLS).map(({ schemes }) => schemes));

/** Whether a viewer's connection to this URL is sure to use TLS. */
export function usesTls(url: string): boolean {
  const tls = ALL_SCHEMES[schemeOf(url)]?.tls;
  return tls === 'atOnce' || tls === 'afterGreeting';
}
