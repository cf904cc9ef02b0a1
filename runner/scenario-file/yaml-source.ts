import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from 'yaml';
import { messageOf, UsageError } from '../../contract/errors.ts';
import { formatCount } from '../../contract/format.ts';
import { nearestName } from '../../contract/nearest-name.ts';
import type { KeyPath } from '../validation/problem.ts';
import { Bare, describeFindings, type Finding, type Source } from './source.ts';
import { explainSyntaxError, setAsideSlips } from './yaml-slips.ts';

const MOST_ALIAS_USES = 1000;
const MOST_NODES = 20_000;

/** Undoes what editors and web pages do to a file, leaving every line where it was. */
function tidy(text: string, isJson: boolean): string {
  const lines = text
    .replace(/\r\n?/g, '\n')
    .replace(/^```.*/gm, '')
    .replace(/^[ \u00a0-]*(?:[\w$]+:[ \u00a0]+)?/gm, (start) => start.replaceAll('\u00a0', ' '));
  if (isJson)
    return lines.replace(/"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|(?<!:)(\/\/.*|\/\*[\s\S]*?(?:\*\/|$))/g, (match, comment) =>
      comment ? match.replace(/[^\n]/g, ' ') : match,
    );
  // Beside lines indented by spaces, what a tab means depends on the editor, so the parser's refusal stands.
  return /^ +[^\s#]/m.test(lines) ? lines : lines.replace(/^\t+/gm, (tabs) => '    '.repeat(tabs.length));
}

/** Where the key is, or else its nearest parent. */
function offsetOf(document: Document, path: KeyPath): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const [depth, key] of path.entries()) {
    if (isAlias(node)) node = node.resolve(document);
    let marker: unknown;
    if (isSeq(node)) {
      node = node.items[Number(key)];
      marker = node;
    } else if (isMap(node)) {
      const names = node.items.map((pair) => String(pair.key));
      // What lies below a misspelt key is reported under the right spelling.
      const name = names.includes(`${key}`) || depth === path.length - 1 ? `${key}` : nearestName(`${key}`, names);
      const pair = node.items.findLast((item) => String(item.key) === name);
      [marker, node] = [pair?.key, pair?.value];
    }
    if (!isNode(marker)) break;
    offset = marker.range?.[0] ?? offset;
  }
  return offset;
}

/** Reads YAML, and JSON as the YAML that it is. Throws a `UsageError` if the syntax leaves no structure to trust. */
export function yamlSource(written: string, origin: string, isJson = false): Source {
  const text = tidy(written, isJson);
  const lineCounter = new LineCounter();
  // Pretty errors would quote the file's text, credentials included.
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, uniqueKeys: false });
  const findings: Finding[] = [];
  const report = (offset: number, message: string): void => {
    findings.push({ origin, line: lineCounter.linePos(offset).line, message });
  };

  const lines = text.split('\n');
  const syntaxErrors = [...document.errors, ...document.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')];
  // A tab throws the parser off only some lines later, and all that it says from there on misleads.
  const tabbed = isJson || syntaxErrors.length === 0 ? [] : [...text.matchAll(/^ *\t[ \t]*[^\s#]/gm)];
  for (const { index } of tabbed) report(index, 'this line is indented with a tab and others with spaces: use spaces');
  for (const error of tabbed.length > 0 ? [] : syntaxErrors) {
    const { line } = lineCounter.linePos(error.pos[0]);
    if (findings.at(-1)?.line !== line) report(error.pos[0], explainSyntaxError(error, lines[line - 1] ?? ''));
  }
  if (findings.length > 0) throw new UsageError(describeFindings(findings));

  let nodes = 0;
  visit(document, {
    Node() {
      if (++nodes > MOST_NODES)
        throw new UsageError(`${origin}: the limit is ${formatCount(MOST_NODES)} keys and values`);
    },
  });
  const tooManyAliases = `its aliases expand more than ${MOST_ALIAS_USES} times`;
  let aliases = 0;
  setAsideSlips(document, text, report);
  visit(document, {
    Scalar(role, node) {
      if (typeof node.value !== 'number' && typeof node.value !== 'boolean') return;
      const typed = node.source ?? String(node.value);
      node.value = role === 'key' ? typed : new Bare(node.value, typed);
    },
    Alias(_, node) {
      // Aliases are limited in number, because resolving each one walks the whole document.
      if (++aliases > MOST_ALIAS_USES) throw new UsageError(`${origin}: ${tooManyAliases}`);
      if (!node.resolve(document))
        report(node.range?.[0] ?? 0, 'a value that starts with * needs quotes, or an &anchor');
    },
    Pair(_, pair) {
      if (isScalar(pair.key) && pair.key.value === null) pair.key.value = pair.key.source;
    },
  });
  try {
    const input: unknown = document.toJS({ maxAliasCount: MOST_ALIAS_USES });
    return { origin, input, findings, lineOf: (path) => lineCounter.linePos(offsetOf(document, path)).line };
  } catch (error) {
    if (/alias count/i.test(messageOf(error))) report(0, tooManyAliases);
    else if (findings.length === 0) report(0, messageOf(error));
    throw new UsageError(describeFindings(findings));
  }
}
