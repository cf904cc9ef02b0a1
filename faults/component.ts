/**
 * One process of a target, which a fault can stop or pause. It keeps its ports and its data through a restart.
 * `stopped` is aborted when the run is cut short.
 */
export interface Component {
  /** Its kind, followed by a number if there are several of that kind, such as `cache-2`. */
  readonly name: string;
  readonly kind: string;
  /** Resolves once it has exited. SIGKILL is a crash; SIGTERM lets it say goodbye. Rejects if it is not running. */
  stop(signal: 'SIGKILL' | 'SIGTERM', stopped: AbortSignal): Promise<void>;
  /** Resolves once it is ready again. */
  start(): Promise<void>;
  /** Rejects if it is not running. */
  pause(stopped: AbortSignal): Promise<void>;
  /** Resolves once it is ready again. It does nothing to a component that is not paused. */
  resume(): Promise<void>;
}

/** The kind of a component is its name less any number, so `edge-1` and `edge-2` are both of the kind `edge`. */
export const kindOfName = (name: string): string => name.replace(/-\d+$/, '');

/** The components that a fault's value means. Each word is the name of one, or else a kind. */
export function componentsNamed<Named extends Pick<Component, 'name' | 'kind'>>(
  components: readonly Named[],
  words: string | readonly string[],
): Named[] {
  const meant = [words].flat().flatMap((word) => {
    return components.find(({ name }) => name === word) ?? components.filter(({ kind }) => kind === word);
  });
  return [...new Set(meant)];
}
