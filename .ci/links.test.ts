import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const NOT_OURS = new Set(['.git', 'node_modules', 'dist', 'grandstand-results']);

function pagesIn(folder: string): string[] {
  return readdirSync(join(ROOT, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return NOT_OURS.has(entry.name) ? [] : pagesIn(path);
    return path.endsWith('.md') ? [path] : [];
  });
}

/** Code blocks are left out, since a comment in one looks like a heading. */
const proseOf = (page: string): string => readFileSync(join(ROOT, page), 'utf8').replace(/^```.*?^```/gms, '');

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(page: string): string[] {
  return Array.from(proseOf(page).matchAll(/^#+ (.+)$/gm), ([, heading = '']) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
}

function linksOf(page: string): { file: string; anchor: string | undefined; text: string }[] {
  return Array.from(proseOf(page).matchAll(/\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]*))?\)/g), ([text, path, anchor]) => ({
    file: path ? join(dirname(page), path) : page,
    anchor,
    text: `${page}: ${text.slice(2, -1)}`,
  }));
}

test('every relative link in the Markdown files leads to a file, and to a heading if it names one', () => {
  const links = pagesIn('.').flatMap(linksOf);
  const broken = links.filter(
    ({ file, anchor }) => !existsSync(join(ROOT, file)) || (anchor !== undefined && !anchorsOf(file).includes(anchor)),
  );
  expect(links.length).toBeGreaterThan(0);
  expect(broken.map(({ text }) => text)).toEqual([]);
});

test("the README's index has every guide and reference page, and every page of the bundled system", () => {
  const indexed = new Set(linksOf('README.md').map(({ file }) => file));
  const pages = ['guides', 'reference', 'bundled'].flatMap((folder) => pagesIn(join('docs', folder)));
  expect(pages.filter((page) => !indexed.has(page))).toEqual([]);
});
