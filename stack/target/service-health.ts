import { call } from '../../loadgen/http/call.ts';
import { isSuccess } from '../../loadgen/http/status.ts';
import { GATEWAY_PATHS } from '../../stack-api/wire.ts';

const ANSWER_WITHIN_MS = 2000;

async function isHealthy(origin: string): Promise<boolean> {
  const { status, failure } = await call(origin + GATEWAY_PATHS.health, { timeoutMs: ANSWER_WITHIN_MS });
  return failure === undefined && isSuccess(status);
}

/** A service that is still rebuilding what a store lost says so on its health route. */
export async function areHealthy(origins: readonly string[]): Promise<boolean> {
  return (await Promise.all(origins.map(isHealthy))).every(Boolean);
}
