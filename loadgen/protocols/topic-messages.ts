import type { Escaping, ProtocolHost } from '../../contract/protocol.ts';

/** Compiles messages of which those with `{{topic}}` are sent for each topic, and the others once for each connection. */
export function topicMessages(
  host: ProtocolHost,
  texts: readonly string[],
  escaping: Escaping,
): { forConnection(viewer: number): string[]; forTopic(viewer: number, topic: string): string[] } {
  const all = texts.map((text) => host.template(text, escaping));
  const ofTopic = all.filter((_, index) => texts[index]!.includes('{{topic}}'));
  return {
    forConnection: (viewer) => all.map((fill) => fill(viewer)),
    forTopic: (viewer, topic) => ofTopic.map((fill) => fill(viewer, topic)),
  };
}
