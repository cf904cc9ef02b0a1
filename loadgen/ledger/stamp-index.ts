import { firstIndex } from '../binary-search.ts';
import { UNNAMED } from './event-source.ts';
import type { Block, Entry, StreamLog } from './stream-log.ts';

/** Finds the run's events by the timestamps that it wrote in them, which are the times when they were due. */
export class StampIndex {
  readonly #recent = new Map<number, Entry[]>();
  /** By topic: the streams that have old events. Those are searched for, and take no room here. */
  readonly #oldStreams = new Map<number, StreamLog[]>();
  #latestOldMs = -Infinity;

  add(entry: Entry): void {
    const others = this.#recent.get(entry.dueAtMs);
    if (others === undefined) this.#recent.set(entry.dueAtMs, [entry]);
    else others.push(entry);
  }

  /** The block must be its stream's newest. */
  retire(block: Block): void {
    const { stream } = block.first;
    const { blocks, topic } = stream;
    block.latestStampMs = blocks.at(-2)?.latestStampMs ?? -Infinity;
    for (const entry of block.open()) {
      const { dueAtMs } = entry;
      const stamped = this.#recent.get(dueAtMs)!;
      if (stamped.length === 1) this.#recent.delete(dueAtMs);
      else stamped.splice(stamped.indexOf(entry), 1);
      block.earliestStampMs = Math.min(block.earliestStampMs, dueAtMs);
      block.latestStampMs = Math.max(block.latestStampMs, dueAtMs);
    }
    for (let at = blocks.length - 2; at >= 0 && blocks[at]!.earliestStampMs > block.earliestStampMs; at--)
      blocks[at]!.earliestStampMs = block.earliestStampMs;
    this.#latestOldMs = Math.max(this.#latestOldMs, block.latestStampMs);
    if (blocks.length === 1) this.#oldStreams.set(topic, [...(this.#oldStreams.get(topic) ?? []), stream]);
  }

  has(stampMs: number): boolean {
    return this.#recent.has(stampMs) || this.find(stampMs, NaN, UNNAMED).length > 0;
  }

  /** A sequence of NaN stands for any, and so does a negative topic. */
  find(stampMs: number, sequence: number, topic: number): Entry[] {
    const fits = (entry: Entry): boolean =>
      entry.dueAtMs === stampMs &&
      (Number.isNaN(sequence) || entry.sequence === sequence) &&
      (topic < 0 || entry.topic === topic);
    const recent = this.#recent.get(stampMs)?.filter(fits) ?? [];
    if (stampMs > this.#latestOldMs) return recent;
    const old: Entry[] = [];
    for (const streams of topic < 0 ? this.#oldStreams.values() : [this.#oldStreams.get(topic) ?? []]) {
      for (const { blocks } of streams) {
        let at = firstIndex(blocks.length, (index) => blocks[index]!.latestStampMs >= stampMs);
        for (; at < blocks.length && blocks[at]!.earliestStampMs <= stampMs; at++) {
          const block = blocks[at]!;
          if (sequence < block.first.sequence || sequence > block.last.sequence) continue;
          old.push(...block.open().filter(fits));
        }
      }
    }
    return [...old, ...recent];
  }
}
