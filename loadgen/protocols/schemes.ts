export interface Scheme {
  /** The port of a URL that names none. */
  readonly port: number;
  /**
   * When TLS begins. With `afterGreeting` and `ifAsked` the server first greets in plain text, and the protocol then
   * calls `host.secure`: always, or if the server asks for it.
   */
  readonly tls: 'never' | 'atOnce' | 'afterGreeting' | 'ifAsked';
}

/** Schemes by their names, which have no colon. */
export type Schemes = Readonly<Record<string, Scheme>>;

export const HTTP_SCHEMES: Schemes = { http: { port: 80, tls: 'never' }, https: { port: 443, tls: 'atOnce' } };
export const WEBSOCKET_SCHEMES: Schemes = { ws: { port: 80, tls: 'never' }, wss: { port: 443, tls: 'atOnce' } };

/** A URL's scheme in lower case, or empty text if it has none. */
export function schemeOf(url: string): string {
  return /^([a-z][a-z0-9+.-]*):\/\//i.exec(url)?.[1]?.toLowerCase() ?? '';
}
