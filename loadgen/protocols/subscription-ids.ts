import { unescape as decodePercents } from 'node:querystring';
import type { ProtocolHost } from '../../contract/protocol.ts';

export interface Subscription {
  readonly id: string;
  /** The entry of `subscribe`, filled in. */
  readonly text: string;
}

/** Whether a scenario wrote this text as a mapping. */
export const isMapping = (text: string): boolean => /^\s*\{\s*"/.test(text);

/**
 * Gives the subscriptions that a viewer makes for a further topic, or with no topic those of a new connection. An id is
 * made of the entry's number and the topic, so all of a topic's viewers get the same bytes, and none has to remember it.
 */
export function subscriptionsWithIds(
  host: ProtocolHost,
  entries: readonly string[],
): (viewer: number, topic?: string) => Subscription[] {
  const firstTopic = host.template('{{topic}}', 'none');
  const fills = entries.map((entry) => host.template(entry, 'json'));
  return (viewer, topic) =>
    fills.flatMap((fill, index) => {
      const isOfTopic = entries[index]!.includes('{{topic}}');
      if (!isOfTopic && topic !== undefined) return [];
      const name = isOfTopic ? encodeURIComponent(topic ?? firstTopic(viewer)) : '';
      return { id: `${index}-${name}`, text: fill(viewer, topic) };
    });
}

/** Empty for a subscription that is of no one topic. */
export const topicOfId = (id: string): string => decodePercents(id.slice(id.indexOf('-') + 1));
