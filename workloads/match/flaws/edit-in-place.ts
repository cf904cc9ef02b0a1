import type { EngineDesign, Flaw } from '../../../stack-api/workload.ts';
import type { MatchEvent } from '../events.ts';

export const editInPlace: Flaw = {
  description: 'A correction overwrites the ball in the log, so those who saw the old ball are never told',
  caughtBy: 'third-umpire',
  engine: (sound): EngineDesign<MatchEvent> => ({
    ...sound,
    store: (event, topic) =>
      event.type === 'correction' ? topic.overwrite(event.target, event.ball) : sound.store(event, topic),
  }),
};
