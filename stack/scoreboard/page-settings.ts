/** What the scoreboard's server tells its page. */
export interface PageSettings {
  readonly topic: string;
  readonly gateways: readonly {
    readonly name: string;
    readonly streamUrl: string;
    /** On the page's own server, because a gateway sends no CORS headers. */
    readonly snapshotPath: string;
  }[];
}

export const SETTINGS_PATH = '/settings.json';
