const SAMPLE = /^[ \t]*([A-Za-z_:][\w:]*)[ \t]*(\{(?:"(?:[^"\\\n]|\\.)*"|[^"}\n])*\})?[ \t]*(\S+)/gm;
const LABEL = /\w+="(?:[^"\\]|\\.)*"/g;

const labelsIn = (text: string): string[] => text.match(LABEL) ?? [];

export interface Series {
  /** As the page has them, with their braces. */
  readonly labels: string;
  readonly value: number;
}

/**
 * Finds series in a page of Prometheus's text format. The selector is a name, and optionally labels that a series must
 * have, as in `sent_total{to="bus"}`.
 */
export function seriesIn(page: string, selector: string): Series[] {
  const wantedName = selector.replace(/\{.*/, '');
  const wantedLabels = labelsIn(selector);
  const found: Series[] = [];
  for (const [, name, labels = '', value] of page.matchAll(SAMPLE)) {
    if (name === wantedName && wantedLabels.every((label) => labelsIn(labels).includes(label)))
      found.push({ labels, value: Number(value) });
  }
  return found;
}
