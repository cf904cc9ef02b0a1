import { onTestFinished } from 'vitest';
import type { PublisherSettings } from './publisher.ts';
import { PUBLISHERS, type PublisherName } from './table.ts';

export const ACCEPTED = { fate: 'accepted' };

/** Opens a publisher that is closed when the test ends. */
export async function open(protocol: PublisherName, url: string, settings: Partial<PublisherSettings> = {}) {
  const publisher = await PUBLISHERS[protocol].open({
    url: (topic) => url.replace('{{topic}}', topic),
    subject: (topic) => topic,
    headers: () => ({}),
    method: 'POST',
    auth: {},
    tls: undefined,
    timeoutMs: 20_000,
    wantsReply: false,
    ...settings,
  });
  onTestFinished(() => publisher.close());
  return publisher;
}
