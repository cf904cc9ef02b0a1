import type { ConnectionOptions } from 'node:tls';
import type { EventToSend } from '../../contract/publish.ts';
import type { Definition } from '../protocols/definition.ts';

/** `refused` means that the target does not have the event. `unknown` means that it may. A cause is a few fixed words. */
export type PublishOutcome =
  | { fate: 'accepted'; reply?: string | undefined }
  | { fate: 'refused' | 'unknown'; cause: string; reply?: string | undefined };

export interface Publisher {
  /** Never rejects, and never sends twice. `event` is for a publisher that makes a body of its own. */
  send(topic: string, body: string, event?: Omit<EventToSend, 'topic' | 'body'>): Promise<PublishOutcome>;
  /** One round trip that publishes nothing, in ms. Rejects with a `StartError` if the target does not answer. */
  roundTripMs(): Promise<number>;
  /** Whether a send must resolve before the next to the same topic begins, to keep order. */
  readonly serial: boolean;
  close(): Promise<void>;
}

export interface PublisherSettings {
  url(topic: string): string;
  subject(topic: string): string;
  headers(topic: string): Record<string, string>;
  method: string;
  auth: Record<string, string>;
  tls: ConnectionOptions | undefined;
  timeoutMs: number;
  wantsReply: boolean;
  /** Keep each reply that comes anyway, for the probe to show. */
  showsReplies?: boolean | undefined;
  /** The topics to connect for before the load starts. It matters where the URL or headers name the topic. */
  topics?: readonly string[] | undefined;
}

/** One protocol by which the run publishes. */
export interface PublisherDefinition<Options = unknown, Written = Partial<Options>>
  extends Definition<{ url: string; auth: Record<string, string> }, Options, Written> {
  /** Throws a `StartError` when it cannot connect. It imports its client library, so that other runs do not load it. */
  open(settings: PublisherSettings & Options): Promise<Publisher>;
}

export const MAX_REPLY_BYTES = 1e6;

/** The list is never empty, so that a target that cannot be reached is always found at the start. */
export function topicsToOpen({ topics }: PublisherSettings): readonly string[] {
  return topics?.length ? topics : ['grandstand'];
}
