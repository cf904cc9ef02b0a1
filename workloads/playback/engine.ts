import type { Receipt } from '../../stack-api/wire.ts';
import { Rejection, type Service } from '../../stack-api/workload.ts';
import type { PlaybackDesign, PlaybackOptions } from './design.ts';
import { inputSchema, inputsPath } from './inputs.ts';
import { rulesOf } from './rules.ts';

/** Takes each listener's inputs one at a time, and answers once the new state is in the log. */
export const engine: Service<PlaybackOptions, PlaybackDesign> = async (host, setting) => {
  const listeners = new Set(setting.topics);
  const topics = await host.openTopics(rulesOf(setting.design));
  host.route('POST', inputsPath(':listener'), async (request): Promise<Receipt> => {
    const { listener = '' } = request.params;
    if (!listeners.has(listener)) throw new Rejection('listener', 'There is no such listener.', 404);
    const { id, sentAt, ...data } = await request.body(inputSchema);
    const headBefore = topics.head(listener);
    const sequence = await topics.submit(listener, { id, sentAt, data });
    if (sequence > headBefore) host.countInputs(1);
    return { sequence };
  });
};
