/** What Socket.IO's viewers and its publisher both know of its URLs and packets. */

import { unescape as decodePercents } from 'node:querystring';
import { parseJson, structureOf } from '../reading/fields.ts';
import { isAttachment } from '../reading/unreadable.ts';

const ENGINE_PATH = '/socket.io/';
export const VERSION_2 = 'Socket.IO version 2 server';

/** The path is the namespace, except for any part up to `/socket.io/`, which says where the server is mounted. */
function splitPath({ pathname }: URL): { mount: string; namespace: string } {
  const at = `${pathname}/`.indexOf(ENGINE_PATH);
  if (at < 0) return { mount: '', namespace: pathname };
  return { mount: pathname.slice(0, at), namespace: pathname.slice(at + ENGINE_PATH.length - 1) };
}

/** The URL of Engine.IO, the layer that carries Socket.IO's packets. */
export function engineUrl(url: URL, transport: 'websocket' | 'polling' = 'websocket'): URL {
  const engine = new URL(url);
  engine.pathname = splitPath(url).mount + ENGINE_PATH;
  engine.searchParams.set('EIO', '4');
  engine.searchParams.set('transport', transport);
  if (transport === 'polling') engine.protocol = engine.protocol.replace('ws', 'http');
  return engine;
}

/** What a packet has after its type, to name its namespace. */
export function namespacePrefix(url: URL): string {
  const { namespace } = splitPath(url);
  return namespace.length > 1 ? `${decodePercents(namespace)},` : '';
}

/** The fields of a packet's JSON object, which are none if it is anything else. */
export function fieldsOf(json: string): Record<string, unknown> {
  return { ...structureOf(parseJson(json)) };
}

/** The first argument that is a mapping or a list, or JSON text of one, and otherwise the first of all. */
export function mainArgument(args: readonly unknown[]): unknown {
  const isData = (value: object | undefined): boolean => value !== undefined && !isAttachment(value);
  return args.find((argument) => isData(structureOf(argument))) ?? args[0];
}

/** What an acknowledgement says, given its JSON array. One that says nothing is `true`. */
export function answerIn(json: string): unknown {
  const args = parseJson(json);
  return (Array.isArray(args) ? mainArgument(args.filter((argument) => argument !== null)) : undefined) ?? true;
}

export const textOf = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));
