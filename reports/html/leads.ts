import type { Result } from '../../contract/result.ts';
import { type Content, type Markup, markup } from '../markup.ts';
import { stories } from '../stories.ts';
import { type Lead, whereToLook } from '../where-to-look.ts';
import { type Anchors, anchorsOf } from './anchors.ts';
import { list, section } from './blocks.ts';
import { timePanels } from './panels.ts';

const MOST_STORIES = 6;

function links({ chart, row, budget }: Anchors): Markup {
  const places = Object.entries({
    'its chart': chart,
    'its row': row === budget ? undefined : row,
    'its budget': budget,
  });
  const found = places.flatMap(([words, id]) => (id === undefined ? [] : markup`<a href="#${id}">${words}</a>`));
  return markup`See ${found.map((link, index) => [index > 0 && (index < found.length - 1 ? ', ' : ' and '), link])}.`;
}

function card({ title, about, clues, causes }: Lead, anchors: Anchors): Markup {
  const items = [...clues, ...causes];
  return markup`<div><h3>${title}</h3><p>${about} ${links(anchors)}</p>${items.length > 0 && list(items)}</div>`;
}

export function leads(result: Result): Content {
  const panels = timePanels(result);
  const told = stories(result, MOST_STORIES);
  const cards = [
    ...whereToLook(result).map((lead) => card(lead, anchorsOf(result, lead.path, panels))),
    ...(told.length > 0 && result.verdict !== 'pass' ? [markup`<div><h3>Example viewers</h3>${list(told)}</div>`] : []),
  ];
  return cards.length > 0 && section('Where to look', '', markup`<div class="card leads">${cards}</div>`);
}
