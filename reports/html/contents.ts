import { type Content, Markup, markup } from '../markup.ts';

/** A link to each section of `body`. Text is escaped there, so only `section` can have written what this looks for. */
export function contents(body: Content): Markup {
  const sections = [...markup`${body}`.text.matchAll(/<section id="([^"]+)"><h2>([^<]+)<\/h2>/g)];
  const links = sections.map(([, id = '', title = '']) => new Markup(`<a href="#${id}">${title}</a>`));
  return markup`<nav aria-label="Contents">${links}</nav>\n`;
}
