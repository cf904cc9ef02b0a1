/** Workers load the protocols' files, so those files and this one may import only types from zod and the schemas. */

import type { z } from 'zod';
import type { ProtocolFactory, ProtocolSettings } from '../../contract/protocol.ts';
import type * as quantities from '../../contract/quantity-schemas.ts';
import type { Schemes } from './schemes.ts';

/** What a definition builds the schemas of its options from, since it may not import them. */
export type SchemaTools = typeof quantities & { readonly z: typeof z };

/** Every scenario is read with every protocol's options, so each must be optional or have a default. */
type OptionSchema<Read, Written> = z.ZodType<Read, Written> & { _zod: { optin: 'optional' | 'defaulted' } };

/**
 * What a protocol and a publisher both say about the keys of their section of a scenario. `Options` are the keys that
 * it adds, once read, and `Written` the same keys as a TypeScript scenario writes them.
 */
export interface Definition<Settings, Options, Written> {
  /** The URL schemes that it takes. */
  readonly schemes: Schemes;
  /** Of the keys that several definitions share, those that this one reads. Writing any other of them is refused. */
  readonly keys: readonly string[];
  /** Further shared keys, which it reads only on a ws:// or wss:// URL. */
  readonly webSocketKeys?: readonly string[];
  /** The keys that `auth` may have. Left out, it may have any. */
  readonly authKeys?: readonly string[] | undefined;
  /** Set where messages are routed by subject, and a topic's name is its subject by default. */
  readonly isBroker?: true;
  /** The schemas of the keys that only it reads. Each needs a description. */
  options?(tools: SchemaTools): { [Key in keyof Options & keyof Written]-?: OptionSchema<Options[Key], Written[Key]> };
  /** What is wrong between its keys. Each key is a dotted path within its section. */
  problems?(settings: Settings & Options): Iterable<[key: string, message: string]>;
}

/** One protocol by which viewers receive. Its file exports this as `definition`. */
export interface ProtocolDefinition<Options = unknown, Written = Partial<Options>>
  extends Definition<ProtocolSettings, Options, Written> {
  readonly create: ProtocolFactory<Options>;
  /** Set if it gives each message an id, which `fields.sequence: "@id"` reads. */
  readonly hasMessageIds?: true;
  /** Set if a viewer's `writes` can go on its socket. `problem` says what is wrong with the text of one, if anything. */
  readonly sends?: {
    problem?(text: string): string | undefined;
    /** Set if the protocol addresses a write to its topic, so that the text need not name it. */
    readonly addsTopic?: true;
    /** Set if `sendMessage` can ask for an answer. */
    readonly hasAcks?: true;
  };
  /** For `init`: an example URL, lines of `target` that show its usual keys, and what `fields` begin with. */
  readonly starter: {
    readonly url: string;
    readonly lines: readonly string[];
    readonly fieldPrefix?: string;
    /** Where its servers take events by HTTP, with further lines of `publish`. */
    readonly publish?: { readonly path: string; readonly lines: readonly string[]; readonly body?: string };
  };
}
