import { messageOf, StartError, UsageError } from '../../contract/errors.ts';
import { getJson } from '../../loadgen/http/call.ts';
import { GATEWAY_PATHS } from '../../stack-api/wire.ts';
import type { Stack } from '../processes/launcher.ts';
import type { StackTarget } from '../scenario/stack-scenario.ts';

const ANSWER_WITHIN_MS = 10_000;

const withoutLastSlash = (url: string): string => url.replace(/\/+$/, '');

/** A bundled system that someone else started, and that the run leaves as it found it. */
export async function attachToStack(target: StackTarget, flaw: string | undefined): Promise<Stack> {
  if (flaw !== undefined) throw new UsageError('--flaw needs a bundled system that the run starts itself.');
  const engineUrl = withoutLastSlash(target.engine ?? '');
  await getJson(engineUrl + GATEWAY_PATHS.health, { timeoutMs: ANSWER_WITHIN_MS }).catch((error: unknown) => {
    throw new StartError(`No engine answers at target.engine: ${messageOf(error)}. "grandstand serve" starts one.`);
  });
  const gatewayUrls = (target.urls ?? []).map(withoutLastSlash);
  // The processes of a system that is already running, and their versions, cannot be seen from outside.
  return { engineUrl, gatewayUrls, components: [], versions: {}, close: async () => undefined };
}
