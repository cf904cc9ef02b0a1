import { OTHER_TOPIC } from '../ledger/event-source.ts';
import { type Plan, topicName } from '../plan/plan.ts';

const MOST_REMEMBERED = 100_000;
const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** Gives the topic that a text names, or `OTHER_TOPIC`. */
export type TopicReader = (text: string) => number;

/** Turns topics into their names and back. */
export class TopicNames {
  readonly #plan: Pick<Plan, 'topics' | 'runId'>;
  readonly #names = new Map<number, string>();
  readonly #namePattern: string;

  constructor(plan: Pick<Plan, 'topics' | 'runId'>) {
    this.#plan = plan;
    const parts = plan.topics.name.replaceAll('{{runId}}', plan.runId).split('{{index}}');
    this.#namePattern = parts.map(literal).join('([1-9]\\d*)');
  }

  nameOf(topic: number): string {
    const name = this.#names.get(topic) ?? topicName(this.#plan, topic);
    this.#names.set(topic, name);
    return name;
  }

  /** For a text that is a topic's name, or that has the name in it as a word, such as `private-room-7`. */
  anywhere(): TopicReader {
    const name = this.#namePattern;
    return this.#reader([new RegExp(`^${name}$`), new RegExp(`^.*(?<![A-Za-z0-9])${name}(?![A-Za-z0-9])`)]);
  }

  /** For a text that one of these templates made from `{{topic}}`. Other placeholders and wildcards match anything. */
  madeBy(templates: readonly string[]): TopicReader {
    const patternOf = (template: string): string =>
      template
        .replaceAll('{{runId}}', this.#plan.runId)
        .split(/(\{\{\w[^{}"]*\}\}|[./][>#]$|[*+])/)
        .map((part, index) =>
          index % 2 === 0
            ? literal(part)
            : part === '{{topic}}'
              ? this.#namePattern
              : /[>#]$/.test(part)
                ? '(?:[./].*)?'
                : '.*?',
        )
        .join('');
    return this.#reader(
      templates.filter((text) => text.includes('{{topic}}')).map((text) => new RegExp(`^${patternOf(text)}$`)),
    );
  }

  #reader(patterns: readonly RegExp[]): TopicReader {
    const known = new Map<string, number>();
    const read = (text: string): number => {
      for (const pattern of patterns) {
        const match = pattern.exec(text);
        const topic = Number(match?.[1] ?? 1) - 1;
        if (match !== null && topic < this.#plan.topics.count) return topic;
      }
      return OTHER_TOPIC;
    };
    return (text) => {
      const remembered = known.get(text);
      if (remembered !== undefined) return remembered;
      if (known.size === MOST_REMEMBERED) known.clear();
      const topic = read(text);
      if (text.length <= 256) known.set(text, topic);
      return topic;
    };
  }
}
