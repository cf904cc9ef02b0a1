import { z } from 'zod';
import { epochMsOrNow } from '../stack-api/requests.ts';
import type { Rules } from '../stack-api/rules.ts';
import type { RouteRequest } from '../stack-api/service.ts';
import { ENGINE_PATHS, type Receipt } from '../stack-api/wire.ts';
import { Answer, failure } from './router.ts';
import { type RunningService, type ServiceOptions, startService } from './service.ts';
import { validTopic } from './topics.ts';

/** A submission's `data` is left for the workload's rules to validate. */
const submissionSchema = z.strictObject({
  id: z.string().min(1).max(200),
  sentAt: epochMsOrNow,
  data: z.unknown().refine((data) => data !== undefined, 'A submission needs data'),
  padding: z.string().optional(),
});

export interface EngineOptions extends ServiceOptions {
  rules: Rules;
}

/** The one service of a scripted workload: its topics, and the API through which a scorer writes and reads them. */
export function startEngine(options: EngineOptions): Promise<RunningService> {
  return startService(options, async ({ route, metrics, openLoggedTopics }) => {
    const topics = await openLoggedTopics(options.rules);
    const nameIn = ({ params }: RouteRequest): string => validTopic(params.topic ?? '');

    async function accept(request: RouteRequest): Promise<Answer> {
      const submission = await request.body(submissionSchema);
      const receipt: Receipt = { sequence: await topics.toWrite(nameIn(request)).submit(submission) };
      return new Answer(JSON.stringify(receipt));
    }

    route('POST', ENGINE_PATHS.events(':topic'), async (request) => {
      const stopTimer = metrics.submitSeconds.startTimer();
      const answer = await accept(request).catch(failure);
      stopTimer();
      metrics.submissions.inc({ status: answer.status });
      return answer;
    });
    route('GET', ENGINE_PATHS.events(':topic'), (request) => topics.toRead(nameIn(request)).readAfresh());
    route(
      'GET',
      ENGINE_PATHS.snapshot(':topic'),
      (request) => new Answer(topics.toRead(nameIn(request)).state.snapshot()),
    );
  });
}
