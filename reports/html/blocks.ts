/** The shapes that the sections of report.html and capacity.html are built from. */

import { formatBytes, formatCount } from '../../contract/format.ts';
import type { Result } from '../../contract/result.ts';
import { type Content, type Markup, markup } from '../markup.ts';

/** An id that needs no escaping in a link, whatever the name holds. Different names give different ids. */
export const idOf = (kind: string, name: string): string =>
  `${kind}-${name.replace(/[^a-z0-9. ]/gi, (unit) => `_${unit.charCodeAt(0).toString(16)}_`).replaceAll(' ', '-')}`;

/** Names a row that links can lead to. The row stands out when one is followed. */
export const anchored = (id: string, name: Content): Markup => markup`<span id="${id}">${name}</span>`;

export function section(title: string, intro: Content, body: Content): Markup {
  return markup`<section id="${idOf('section', title.toLowerCase())}"><h2>${title}</h2>${intro !== '' && markup`<p class="intro">${intro}</p>`}${body}</section>\n`;
}

export const list = (items: readonly Content[]): Markup =>
  markup`<ul>${items.map((item) => markup`<li>${item}</li>`)}</ul>`;

/** The room for a table, in pixels, on the narrowest screen that is not a phone and on a desktop. */
const ROOM = { tablet: 650, desktop: 1030 };

/** By an estimate of the least width that its columns need. The widest tables fit no screen, and are always stacked. */
function widthClass([, ...headings]: readonly string[]): string {
  const longestWord = (heading: string): number => Math.max(...heading.split(' ').map(({ length }) => length));
  const width = headings.reduce((sum, heading) => sum + 20 + 7.5 * Math.max(7, longestWord(heading)), 160);
  return width > ROOM.desktop ? ' widest' : width > ROOM.tablet ? ' wide' : '';
}

/** The first cell of each row names it. Where the columns do not fit, each row is a block with its own labels. */
export function table(header: readonly string[], rows: readonly (readonly Content[])[]): Markup {
  const labelled = (cell: Content, index: number): Markup => markup`<td data-label="${header[index + 1]}">${cell}</td>`;
  const body = rows.map(([name, ...cells]) => markup`<tr><th scope="row">${name}</th>${cells.map(labelled)}</tr>\n`);
  const head = header.map((name) => markup`<th scope="col">${name}</th>`);
  return markup`<div class="card stacks${widthClass(header)}"><table><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table></div>`;
}

export function facts(title: string, pairs: readonly (readonly [Content, Content])[]): Markup {
  const items = pairs.map(([name, value]) => markup`<div><dt>${name}</dt><dd>${value}</dd></div>`);
  return markup`<div class="card facts"><h3>${title}</h3><dl>${items}</dl></div>`;
}

export const withNote = (main: Content, note: Content): Markup => markup`${main}<small>${note}</small>`;

export function tiles(items: readonly (readonly [name: Content, value: Content, note: Content])[]): Markup {
  const cards = items.map(
    ([name, value, note]) => markup`<div class="card"><dt>${name}</dt><dd>${withNote(value, note)}</dd></div>`,
  );
  return markup`<dl class="tiles">${cards}</dl>\n`;
}

export function machineFacts({ cpu, cores, memoryBytes, platform, arch, openFiles }: Result['machine']): Markup {
  return facts('Machine', [
    ['Processor', cpu],
    ['Cores', formatCount(cores)],
    ['Memory', formatBytes(memoryBytes)],
    ['System', `${platform} ${arch}`],
    ['Open files a process', formatCount(openFiles)],
  ]);
}

/** A link to a file beside the page. With each part of the path encoded, it cannot name a scheme or a host. */
export function fileLink(file: string, text: Content): Markup {
  const path = Buffer.from(file).toString().split('/').map(encodeURIComponent).join('/');
  return markup`<a href="./${path}">${text}</a>`;
}
