import { messageOf, StartError } from '../../contract/errors.ts';
import type { TokenSource } from '../../contract/viewer.ts';
import type { Secrets } from './secrets.ts';

/** A scenario's `tokens` function, whose tokens become secrets and whose failures name the key and the viewer. */
export function watchedTokens(source: TokenSource, secrets: Secrets): TokenSource {
  return async (viewer, topic) => {
    try {
      const token: unknown = await source(viewer, topic);
      if (typeof token !== 'string' && typeof token !== 'number')
        throw new Error(`it returned ${token === null ? 'null' : typeof token}, and a token is text`);
      secrets.addMadeToken(String(token));
      return String(token);
    } catch (error) {
      throw new StartError(secrets.redactKnown(`target.tokens failed for viewer ${viewer}: ${messageOf(error)}`));
    }
  };
}
