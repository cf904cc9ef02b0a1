import { hash } from 'node:crypto';
import { Rejection } from '../stack-api/workload.ts';
import { RecentMap } from './recent-map.ts';

interface Receipt {
  readonly sequence: number;
  readonly digest: string;
}

function withSortedKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

const digestOf = (data: unknown): string => hash('sha256', JSON.stringify(data ?? null, withSortedKeys), 'base64');

/** Tells a retry from a new submission. It knows the newest ids of all topics together, and each topic's last. */
export class Receipts {
  readonly #recent: RecentMap<Receipt>;

  constructor(ids: number) {
    this.#recent = new RecentMap(ids);
  }

  add(topic: string, id: string, sequence: number, submitted: unknown): void {
    this.#recent.setLast(topic, id, { sequence, digest: digestOf(submitted) });
  }

  /** The sequence that this submission was given, if any. Throws a `Rejection` if its id was used for other data. */
  sequenceOf(topic: string, id: string, submitted: unknown): number | undefined {
    const receipt = this.#recent.get(topic, id);
    if (receipt === undefined || receipt.digest === digestOf(submitted)) return receipt?.sequence;
    throw new Rejection('id', `This id was used for other data, at sequence ${receipt.sequence}.`, 409);
  }
}
