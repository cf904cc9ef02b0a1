import { TOPIC_PATTERN } from '../stack-api/wire.ts';
import { Rejection } from '../stack-api/workload.ts';
import { LogUnavailable } from './log-unavailable.ts';
import { Topic, type TopicParts } from './topic.ts';

export function validTopic(name: string): string {
  if (TOPIC_PATTERN.test(name)) return name;
  throw new Rejection('topic', 'A topic is 1 to 64 letters, digits, hyphens and underscores.', 400);
}

/** Every topic that has been written to. */
export class Topics {
  readonly #parts: TopicParts;
  readonly #byName = new Map<string, Topic>();
  #restoredThrough = 0;

  constructor(parts: TopicParts) {
    this.#parts = parts;
  }

  /** Rebuilds the topics from the log. After a failure, calling it again goes on from where it stopped. */
  async restore(): Promise<void> {
    for await (const stored of this.#parts.log.readEverything(this.#restoredThrough)) {
      this.toWrite(stored.entry.event.topic).restore(stored);
      this.#restoredThrough = stored.position;
    }
    for (const topic of this.#byName.values()) await topic.finishRestoring();
  }

  get size(): number {
    return this.#byName.size;
  }

  find(name: string): Topic | undefined {
    return this.#byName.get(name);
  }

  /** An unknown topic reads as empty and is not kept, so that viewers cannot fill the engine's memory with names. */
  toRead(name: string): Topic {
    return this.find(name) ?? new Topic(name, this.#parts);
  }

  toWrite(name: string): Topic {
    const topic = this.toRead(name);
    this.#byName.set(name, topic);
    return topic;
  }

  /** Looks for late appends. A topic whose log cannot be read stays in doubt until the next call. */
  settle(): void {
    for (const topic of this.#byName.values()) {
      if (!topic.inDoubt) continue;
      topic.settle().catch((error: unknown) => {
        if (!(error instanceof LogUnavailable)) console.error(error);
      });
    }
  }
}
