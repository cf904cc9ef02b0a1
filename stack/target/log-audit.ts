import { setTimeout as sleep } from 'node:timers/promises';
import { getJson } from '../../loadgen/http/call.ts';
import type { EventRecord } from '../../loadgen/ledger/event-record.ts';
import { digestOf } from '../../loadgen/reading/pictures.ts';
import type { Truth } from '../../runner/controller/state-audit.ts';
import type { Rules } from '../../stack-api/rules.ts';
import { ENGINE_PATHS, type WireEvent } from '../../stack-api/wire.ts';

const READ_TIMEOUT_MS = 60_000;
/** A cluster that has just been healed may still be choosing its leader. */
const READ_ATTEMPTS = 10;

/** Reads each topic's log afresh when the run is over, to fold it whole and to compare it with the engine's receipts. */
export class LogAudit {
  /** Null until the logs have been compared with the receipts. */
  mismatches: number | null = null;
  readonly #engineUrl: string;
  readonly #topics: readonly string[];
  readonly #rules: Rules;
  readonly #receipts: EventRecord[] = [];
  readonly #logs = new Map<number, Promise<WireEvent[]>>();

  constructor(engineUrl: string, topics: readonly string[], rules: Rules) {
    this.#engineUrl = engineUrl;
    this.#topics = topics;
    this.#rules = rules;
  }

  acknowledged(record: EventRecord): void {
    this.#receipts.push(record);
  }

  async truth(topic: number): Promise<Truth> {
    const history = (await this.#log(topic)).map(({ data }) => data);
    const digests = new Map<number, string>();
    const digestAt = (sequence: number): string => {
      const digest = digests.get(sequence) ?? digestOf(this.#rules.fold(history.slice(0, sequence)));
      digests.set(sequence, digest);
      return digest;
    };
    return { digest: digestAt(history.length), digestAt };
  }

  /** Gives the first topic's fold. An event is known by its timestamp, which is the run's start plus when it was due. */
  async compare(startEpochMs: number): Promise<unknown> {
    let mismatches = 0;
    const acknowledged = new Map<string, number>();
    for (const { topic, sequence, dueAtMs } of this.#receipts) {
      const sentAt = startEpochMs + dueAtMs;
      acknowledged.set(`${topic} ${sentAt}`, (acknowledged.get(`${topic} ${sentAt}`) ?? 0) + 1);
      if ((await this.#log(topic))[sequence - 1]?.sentAt !== sentAt) mismatches++;
    }
    for (const topic of this.#topics.keys()) {
      for (const { sentAt } of await this.#log(topic)) {
        // One that was never acknowledged may still have landed, but only once.
        const allowed = acknowledged.get(`${topic} ${sentAt}`) ?? 1;
        if (allowed <= 0) mismatches++;
        acknowledged.set(`${topic} ${sentAt}`, allowed - 1);
      }
    }
    this.mismatches = mismatches;
    return this.#rules.fold((await this.#log(0)).map(({ data }) => data));
  }

  #log(topic: number): Promise<WireEvent[]> {
    const log = this.#logs.get(topic) ?? this.#read(this.#engineUrl + ENGINE_PATHS.events(this.#topics[topic] ?? ''));
    this.#logs.set(topic, log);
    return log;
  }

  async #read(url: string): Promise<WireEvent[]> {
    for (let attempt = 1; ; attempt++) {
      try {
        return (await getJson(url, { timeoutMs: READ_TIMEOUT_MS })) as WireEvent[];
      } catch (error) {
        if (attempt === READ_ATTEMPTS) throw error;
        await sleep(300);
      }
    }
  }
}
