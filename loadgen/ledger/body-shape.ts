import type { SharedTarget } from '../../contract/target-schema.ts';
import { parseExactJson, structureOf } from '../reading/fields.ts';
import { PLACEHOLDER } from '../template.ts';

/** Where things are in the bodies that one template makes. A plan has one for the publisher, and one for each write. */
export interface BodyShape {
  /** The field by which the body's object is found in a delivery. Left out where the two cannot be compared. */
  readonly anchor: 'sequence' | 'sentAt' | undefined;
  /** The steps from the body to the object that holds the anchor. */
  readonly holder: readonly string[];
  /** Dotted paths within the holder that are not compared. */
  readonly ignored: readonly string[];
  /** Every key within the holder, at any depth. */
  readonly keys: readonly string[];
  /** The steps from the holder to a value that names the topic, and that value with `{{topic}}` in it. */
  readonly topic?: { readonly steps: readonly string[]; readonly template: string } | undefined;
}

/** Digits are valid JSON inside and outside quotes, so they can stand in for any placeholder. */
const MARKS = { sequence: '70010010010010', sentAt: '70010010010020', topic: '70010010010030' } as const;
const OTHER_MARK = '70010010010040';

interface Leaf {
  readonly steps: readonly string[];
  readonly text: string;
}

function leavesOf(value: unknown, steps: readonly string[] = []): Leaf[] {
  const object = structureOf(value);
  if (object === undefined) return [{ steps, text: String(value) }];
  const leaves = Object.entries(object).flatMap(([key, inner]) => leavesOf(inner, [...steps, key]));
  return leaves.length > 0 ? leaves : [{ steps, text: '' }];
}

/** Where a value is written twice, the one whose path ends most like the field's is the one that viewers read. */
function leafOf(leaves: readonly Leaf[], mark: string, field: string | undefined): Leaf | undefined {
  const wanted = field?.split('.') ?? [];
  function likeness({ steps }: Leaf): number {
    let shared = 0;
    while (shared < steps.length && steps.at(-1 - shared) === wanted.at(-1 - shared)) shared++;
    return shared - steps.length / 100;
  }
  const marked = leaves.filter(({ steps, text }) => text === mark && steps.length > 0);
  return marked.sort((a, b) => likeness(b) - likeness(a))[0];
}

export function bodyShapeOf(template: string, { fields, decode }: Pick<SharedTarget, 'fields' | 'decode'>): BodyShape {
  const marked = template.replace(PLACEHOLDER, (_, name: keyof typeof MARKS) => MARKS[name] ?? OTHER_MARK);
  const leaves = leavesOf(decode === undefined ? parseExactJson(marked) : undefined);
  const sequence = leafOf(leaves, MARKS.sequence, fields.sequence);
  const sentAt = leafOf(leaves, MARKS.sentAt, fields.sentAt);
  const isSequenceRead = sequence !== undefined && fields.sequence !== undefined && !fields.sequence.startsWith('@');
  const anchor = isSequenceRead ? 'sequence' : sentAt && fields.sentAt !== undefined ? 'sentAt' : undefined;
  if (anchor === undefined) return { anchor, holder: [], ignored: [], keys: [] };

  const holder = (isSequenceRead ? sequence : sentAt!).steps.slice(0, -1);
  const within = (all: readonly Leaf[]): Leaf[] =>
    all
      .filter(({ steps }) => holder.every((step, depth) => steps[depth] === step))
      .map(({ steps, text }) => ({ steps: steps.slice(holder.length), text }));
  // A rewritten key may be given by its path in the holder, in the body, or in the delivery.
  const prefixes = [holder, fields[anchor]!.split('.').slice(0, -1)].map((steps) => `${steps.join('.')}.`);
  const rewritten = (fields.rewritten ?? []).flatMap((path) => [
    path,
    ...prefixes.flatMap((prefix) => (path.startsWith(prefix) ? path.slice(prefix.length) : [])),
  ]);
  const anchors = within([sequence, sentAt].flatMap((leaf) => leaf ?? []));
  const ignored = [...anchors.map(({ steps }) => steps.join('.')), ...rewritten];
  const inside = within(leaves);
  const [topic] = inside
    .filter(({ text }) => text.includes(MARKS.topic) && !/700100100100[124]0/.test(text))
    .sort((a, b) => a.text.length - b.text.length);
  return {
    anchor,
    holder,
    ignored,
    keys: [...new Set(inside.flatMap(({ steps }) => steps))],
    topic: topic && { steps: topic.steps, template: topic.text.replaceAll(MARKS.topic, '{{topic}}') },
  };
}
