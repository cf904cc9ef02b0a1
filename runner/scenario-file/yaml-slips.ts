import { type Document, isCollection, isMap, isScalar, type Node, Scalar, visit, type YAMLError } from 'yaml';
import { REPORTED } from './source.ts';

const CURLY_QUOTES = 'curly quotes are not quotes here: type straight ones, " or \'';
const UNQUOTED_PLACEHOLDER = 'put quotes round a value that has {{...}}, or YAML reads the braces as a mapping';
const UNQUOTED_VARIABLE = `inside { } or [ ], put quotes round a value that has \${...}`;

/** The likely cause of a syntax error, from the line that it is on. It quotes nothing, as a line may hold a secret. */
export function explainSyntaxError(error: YAMLError, line: string): string {
  const unquoted = line.replace(/"(?:[^"\\]|\\.)*"|'[^']*'/g, '""');
  if (error.code === 'RESOURCE_EXHAUSTION') return 'lists or mappings are nested too deep';
  if (error.code === 'MULTIPLE_DOCS') return 'a file holds one scenario, and --- starts a second';
  if (error.code === 'BAD_DQ_ESCAPE') return "a backslash starts an escape in double quotes: double it, or use '...'";
  if (error.code === 'TAG_RESOLVE_FAILED') return 'put quotes round a value that starts with !';
  if (/[“”‘’„]/.test(unquoted)) return CURLY_QUOTES;
  if (unquoted.includes('${')) return UNQUOTED_VARIABLE;
  if (/\{\{\s*\w/.test(unquoted)) return UNQUOTED_PLACEHOLDER;
  if (error.code === 'BAD_SCALAR_START') return 'put quotes round a value that starts with @, ` or %';
  if (error.code === 'BLOCK_AS_IMPLICIT_KEY')
    return 'the next line is indented too far, or a value here has ": " in it and needs quotes';
  if (error.code === 'MULTILINE_IMPLICIT_KEY') return 'a key needs a colon and a space after it';
  return error.message.replace(/: ["'].*|: \S+$/s, '');
}

const isPlain = (node: unknown): node is Scalar => isScalar(node) && node.type === Scalar.PLAIN;
const startOf = (node: Node): number => node.range?.[0] ?? 0;

/** The tail of `10,000` or `1,5s`, which inside braces is an entry of its own. */
function splitNumber(before: unknown, after: unknown, text: string): string | undefined {
  if (!isPlain(before) || !isPlain(after) || text.slice(before.range?.[1], startOf(after)) !== ',') return undefined;
  const head = /(?<!\d)\d+$/.exec(before.source ?? '')?.[0];
  const tail = /^\d+/.exec(after.source ?? '')?.[0];
  if (head === undefined || tail === undefined) return undefined;
  const mend = tail.length === 3 ? 'leave the comma out, or put quotes round the value' : `write ${head}.${tail}`;
  return `inside { } or [ ] a comma ends the value, so ${head},${tail} is read as ${head}: ${mend}`;
}

/**
 * Reports what is valid YAML but not what its writer meant, and takes it out of the document, so that the rest can
 * still be checked.
 */
export function setAsideSlips(document: Document, text: string, report: (offset: number, why: string) => void): void {
  const setAside = (node: Node, why: string): Scalar => {
    report(startOf(node), why);
    return Object.assign(new Scalar(REPORTED), { range: node.range });
  };

  visit(document, {
    Map(_, map) {
      if (map.items.some((pair) => isCollection(pair.key))) return setAside(map, UNQUOTED_PLACEHOLDER);
      const names = new Set<string>();
      let previous: (typeof map.items)[number] | undefined;
      map.items = map.items.filter((pair) => {
        const why = map.flow && pair.value === null && splitNumber(previous?.value, pair.key, text);
        if (why && previous && isScalar(pair.key)) previous.value = setAside(pair.key, why);
        // The 000 that ends 1,000,000 follows a value that is already set aside.
        if (pair.value === null && isScalar(previous?.value) && previous.value.value === REPORTED) return false;
        previous = pair;
        if (!isScalar(pair.key)) return true;
        const name = pair.key.source ?? '';
        if (isPlain(pair.key) && /^[“‘„]/.test(name)) {
          report(startOf(pair.key), CURLY_QUOTES);
          pair.key.value = name.replace(/[“”‘’„]/g, '');
        }
        if (names.has(name)) report(startOf(pair.key), `${name} is given twice, and only one can count`);
        names.add(name);
        return true;
      });
      return undefined;
    },
    Seq(_, list) {
      for (const [index, item] of list.items.entries()) {
        // [1,2,3] and [100,200] are lists of numbers, but no number in a list is 000.
        const before = list.items[index - 1];
        if (!list.flow || !isPlain(before) || !isPlain(item)) continue;
        const isSuspect = /^0\d/.test(item.source ?? '') || /[<>=]/.test(before.source ?? '');
        const why = isSuspect && splitNumber(before, item, text);
        if (why) list.items.fill(setAside(item, why), index - 1, index + 1);
      }
    },
    Scalar(role, node, ancestors) {
      const owner = ancestors.at(-2);
      const isProse = isMap(owner) && owner.get('description', true) === node;
      if (role === 'key' || isProse || typeof node.value !== 'string') return undefined;
      const isWrapped = isPlain(node) && /^[“‘„]/.test(node.value);
      return isWrapped || /^\s*[{[]\s*[“„]/.test(node.value) ? setAside(node, CURLY_QUOTES) : undefined;
    },
  });
}
