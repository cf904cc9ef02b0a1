import type { WireEvent } from '../../../stack-api/wire.ts';
import type { Flaw, LiveEvent } from '../../../stack-api/workload.ts';
import type { MatchEvent } from '../events.ts';

const ONE_IN = 5;

function withExtraRun(event: LiveEvent): LiveEvent {
  const wire: WireEvent<MatchEvent> = JSON.parse(Buffer.from(event.payload).toString());
  if (wire.data.type === 'ball') wire.data.runs += 1;
  return { ...event, payload: Buffer.from(JSON.stringify(wire)) };
}

export const corruptPayload: Flaw = {
  description: 'Every fifth ball reaches viewers with one run too many, under the right sequence and timestamp',
  caughtBy: 'many-matches',
  gateway: (sound) => ({
    ...sound,
    fanOut(topic, events, audiences): void {
      const changed = events.map((event) => (event.sequence % ONE_IN === 0 ? withExtraRun(event) : event));
      sound.fanOut(topic, changed, audiences);
    },
  }),
};
