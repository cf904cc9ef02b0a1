import { UsageError } from '../../contract/errors.ts';
import { seededRandom } from '../../contract/random.ts';
import type { TrafficItem, TrafficRequest } from '../../stack-api/workload.ts';
import { readCricsheet } from './cricsheet.ts';
import { isDismissal } from './dismissals.ts';
import type { MatchEvent } from './events.ts';
import { GeneratedMatch } from './generated-match.ts';

const CUES: readonly string[] = ['wicket', 'reversal'];
const WICKETS_PER_BALL = 1 / 35;

function validateCues({ cues, count }: TrafficRequest): void {
  for (const [index, cue] of cues) {
    if (!CUES.includes(cue)) {
      throw new UsageError(`publish.cues: a match has no event "${cue}". It has ${CUES.join(' and ')}.`);
    }
    if (index < 0 || index >= count) {
      throw new UsageError(`publish.cues: a ${cue} is cued as event ${index + 1}, but the run has ${count} events.`);
    }
  }
}

function generate(request: TrafficRequest): MatchEvent[] {
  validateCues(request);
  const { seed, topic, count, cues } = request;
  const random = seededRandom(seed, `match ${topic}`);
  const match = new GeneratedMatch(random);
  return Array.from({ length: count }, (_, index) => {
    const cue = cues.get(index);
    if (cue !== 'reversal') return match.bowl(cues.size > 0 ? cue === 'wicket' : random() < WICKETS_PER_BALL);
    const correction = match.reverse();
    if (!correction) throw new UsageError('publish.cues: each reversal needs an earlier wicket cue to reverse.');
    return correction;
  });
}

function tagged(data: MatchEvent): TrafficItem<MatchEvent> {
  if (data.type === 'correction') return { data, tag: 'correction' };
  return data.type === 'ball' && data.wickets?.some(isDismissal) ? { data, tag: 'wicket' } : { data };
}

export async function traffic(request: TrafficRequest): Promise<TrafficItem<MatchEvent>[]> {
  const file = request.publish.match;
  if (typeof file !== 'string') return generate(request).map(tagged);
  if (request.cues.size > 0) {
    throw new UsageError('publish.cues cannot be used with publish.match, whose file decides when wickets fall.');
  }
  return (await readCricsheet(file)).slice(0, request.count).map(tagged);
}
