import type { ProtocolHost } from '../../contract/protocol.ts';

/**
 * Calls `host.subscribed` for each topic in the order of asking, once the server has confirmed all the subscriptions that
 * it takes, in whatever order. A subscription is known by a name.
 */
export class Confirmations {
  private readonly host: ProtocolHost;
  /** By viewer, and then by topic, oldest first. A viewer that awaits nothing has no entry. */
  private readonly awaited = new Map<number, { names: string[] }[]>();

  constructor(host: ProtocolHost) {
    this.host = host;
  }

  /** One topic has been asked for. */
  expect(viewer: number, names: string[]): void {
    this.awaited.set(viewer, [...(this.awaited.get(viewer) ?? []), { names }]);
    this.report(viewer);
  }

  confirm(viewer: number, name: string): void {
    for (const topic of this.awaited.get(viewer) ?? []) topic.names = topic.names.filter((other) => other !== name);
    this.report(viewer);
  }

  /** The topic of these subscriptions has been given up, perhaps before it was confirmed. */
  cancel(viewer: number, names: readonly string[]): void {
    const others = this.awaited.get(viewer)?.filter((topic) => !topic.names.some((name) => names.includes(name)));
    this.awaited.set(viewer, others ?? []);
    this.report(viewer);
  }

  unconfirmed(viewer: number): string[] {
    return this.awaited.get(viewer)?.flatMap(({ names }) => names) ?? [];
  }

  stop(viewer: number): void {
    this.awaited.delete(viewer);
  }

  private report(viewer: number): void {
    while (this.awaited.get(viewer)?.[0]?.names.length === 0) {
      this.awaited.get(viewer)!.shift();
      this.host.subscribed(viewer);
    }
    if (this.awaited.get(viewer)?.length === 0) this.awaited.delete(viewer);
  }
}
