/** One process of a target, which a fault can stop or pause. It keeps its ports and its data through a restart. */
export interface Component {
  /** Its kind, followed by a number if there are several of that kind, such as `cache-2`. */
  readonly name: string;
  readonly kind: string;
  /** Resolves once it has exited. SIGKILL is a crash; SIGTERM lets it say goodbye. Rejects if it is not running. */
  stop(signal: 'SIGKILL' | 'SIGTERM'): Promise<void>;
  /** Resolves once it is ready again. */
  start(): Promise<void>;
  /** Throws if it is not running. */
  pause(): void;
  resume(): void;
}
