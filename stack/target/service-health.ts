import { GATEWAY_PATHS } from '../../stack-api/wire.ts';

const ANSWER_WITHIN_MS = 2000;

async function isHealthy(origin: string): Promise<boolean> {
  try {
    const response = await fetch(origin + GATEWAY_PATHS.health, { signal: AbortSignal.timeout(ANSWER_WITHIN_MS) });
    await response.arrayBuffer();
    return response.ok;
  } catch {
    return false;
  }
}

/** A service that is still rebuilding what a store lost says so on its health route. */
export async function areHealthy(origins: readonly string[]): Promise<boolean> {
  return (await Promise.all(origins.map(isHealthy))).every(Boolean);
}
