import type { Stack, StackOptions } from '../processes/launcher.ts';

/** What `grandstand stack` does with the system beyond keeping it up, which depends on the kind of its workload. */
export interface Demo {
  readonly launch: Pick<StackOptions, 'target' | 'run' | 'enginePort'>;
  /** What follows the engine's origin where it is printed. */
  readonly enginePath: string;
  /** Called once the system serves. Gives what to tell the user, as labels and texts. */
  open(system: Stack): Promise<[label: string, text: string][]>;
  /** Resolves when the traffic is over, or at once on the signal. */
  play(system: Stack, signal: AbortSignal): Promise<void>;
  close(): Promise<void>;
}

export interface DemoOptions {
  readonly port: number | undefined;
  readonly perSecond: number;
}
