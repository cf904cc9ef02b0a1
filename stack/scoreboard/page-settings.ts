/** What the scoreboard's server tells its page. */
export interface PageSettings {
  /** Differs each time that the system is started, since it then has a new log and new ports. */
  readonly systemId: string;
  readonly topic: string;
  readonly gateways: readonly {
    readonly name: string;
    readonly streamUrl: string;
    /** On the page's own server, because a gateway sends no CORS headers. */
    readonly snapshotPath: string;
  }[];
}

export const SETTINGS_PATH = '/settings.json';

/** The page gives up on any answer after this long. */
export const ANSWER_WITHIN_MS = 5000;

/** Gives nothing while the system is stopped or starting. */
export async function fetchSettings(): Promise<PageSettings | undefined> {
  try {
    const response = await fetch(SETTINGS_PATH, { signal: AbortSignal.timeout(ANSWER_WITHIN_MS) });
    return response.ok ? ((await response.json()) as PageSettings) : undefined;
  } catch {
    return undefined;
  }
}
