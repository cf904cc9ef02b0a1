import type { SystemAudit } from '../../stack-api/workload.ts';
import type { PlaybackOptions } from './design.ts';
import { type ListenerHistory, playCountsHold, wasAskedFor, wasOwner, wasRightlyAnswered } from './history.ts';
import type { Listener } from './rules.ts';

/** A listener's devices may be in different workers, so only here is their whole history in one place. */
export async function audit(
  system: SystemAudit<Listener, PlaybackOptions, Map<string, ListenerHistory>>,
): Promise<void> {
  const { record, notes } = system;
  // An input is answered only once it is in the log, so there is nothing to wait for.
  for (const [listener, { playsByTrack }] of await system.topicStates()) {
    const histories = notes.flatMap((byListener) => byListener.get(listener) ?? []);
    const sent = histories.flatMap((history) => history.sent);
    const event = (sequence: number): string => {
      const found = system.topicEvents(listener).find((each) => each.sequence === sequence);
      return `event ${sequence}${found === undefined ? '' : ` (${system.runTimeOf(found.sentAt)})`}`;
    };
    for (const resume of histories.flatMap((history) => history.resumes))
      system.rule(
        'resumesAskedFor',
        wasAskedFor(resume, sent),
        () =>
          `${listener} was paused at ${event(resume.after)} and playing at ${event(resume.by)}, though no device pressed play`,
      );
    for (const { kind, device, sequence } of sent)
      if (kind === 'heartbeat' && sequence !== null)
        system.rule(
          'oneOwner',
          wasOwner(device, sequence, sent),
          () =>
            `${listener} had a heartbeat of device ${device} applied at ${event(sequence)}, though that device was not the last to claim playback`,
        );
    for (const heartbeat of histories.flatMap((history) => history.heartbeats))
      system.rule('heartbeatsCurrent', wasRightlyAnswered(heartbeat, sent), () => {
        const answer =
          heartbeat.sequence === null
            ? 'refused, though no command came after'
            : `applied at ${event(heartbeat.sequence)}, though a command came between`;
        return `${listener} had a heartbeat from a device that showed ${event(heartbeat.seen)}. It was ${answer}`;
      });
    for (const holds of playCountsHold(playsByTrack, sent)) record('playsKept', holds);
  }
}
