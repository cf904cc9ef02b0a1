import type { ProtocolHost } from '../../contract/protocol.ts';
import { parseJson } from '../reading/fields.ts';
import { isMapping } from './subscription-ids.ts';
import { topicMessages } from './topic-messages.ts';

/** An entry of `subscribe`, filled in. A bare name has no further keys. */
export type Channel = { readonly channel: string } & Record<string, unknown>;

/** The members of a parsed JSON value. One that is not an object has none. */
export const membersOf = (value: unknown): Record<string, unknown> => Object(value);

/** A server's text as it is, and any other value as JSON. */
export const wordsOf = (value: unknown): string | undefined =>
  typeof value === 'string' ? value : JSON.stringify(value);

/** Gives the channels of a further topic, or with no topic those of a new connection. */
export function channelsOf(host: ProtocolHost): (viewer: number, topic?: string) => Channel[] {
  const mappings = host.settings.subscribe.map((text) => (isMapping(text) ? text : JSON.stringify({ channel: text })));
  const { forConnection, forTopic } = topicMessages(host, mappings, 'json');
  return (viewer, topic) =>
    (topic === undefined ? forConnection(viewer) : forTopic(viewer, topic)).map((text) => JSON.parse(text));
}

/** `keys` are those that a mapping may have beside `channel`. */
export function* channelProblems(subscribe: readonly string[], keys: readonly string[]): Generator<[string, string]> {
  for (const text of subscribe.filter(isMapping)) {
    const { channel, ...others } = membersOf(parseJson(text));
    if (typeof channel !== 'string' || Object.keys(others).some((key) => !keys.includes(key)))
      yield ['subscribe', `is a channel's name, or a mapping of channel and, if needed, ${keys.join(' and ')}`];
  }
}

/** Splits a text such as `["name", 1, 2]`, and keeps the JSON of what follows the name exactly as it is. */
export function namedCall(text: string): { name: string; rest: string } | undefined {
  const [, name, rest = ''] = /^\s*\[\s*("(?:[^"\\]|\\.)*")\s*(?:,(.*))?\]\s*$/s.exec(text) ?? [];
  return name === undefined ? undefined : { name, rest };
}

/** Empty text stands in for a value that could not be read. */
export const callProblem = (text: string, protocol: string, example: string): string | undefined =>
  text === '' || namedCall(text) ? undefined : `on ${protocol} is a JSON list in quotes, such as '${example}'`;
