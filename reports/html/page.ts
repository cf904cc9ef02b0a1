import { createHash } from 'node:crypto';
import { type Content, embeddedJson, Markup, markup } from '../markup.ts';

export interface Page {
  readonly title: string;
  readonly scenario: { readonly name: string; readonly description?: unknown };
  /** The line above the heading: what kind of page it is, when its run began, and anything else. */
  readonly about: readonly [kind: string, startedAt: string, ...more: string[]];
  readonly mainClass?: string;
  readonly style: string;
  readonly body: Content;
  /** JSON for the script, which finds it in the element `chart-data`. */
  readonly chartData?: unknown;
  /** A module, which runs once the body is there. */
  readonly script?: string;
}

/** A browser hashes the text with LF line ends. */
const withLf = (text: string): string => text.replaceAll('\r', '');

const hashOf = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** One file whose policy lets it use its own style and script, and nothing else. */
export function pageHtml(page: Page): string {
  const { scenario, mainClass, chartData } = page;
  const [kind, startedAt, ...more] = page.about;
  const about = [kind, startedAt.replace(/T(\d\d:\d\d).*Z$/, ' $1 UTC'), ...more].join(' · ');
  const style = withLf(page.style);
  const script = page.script === undefined ? undefined : withLf(page.script);
  const scriptSource = script === undefined ? '' : `script-src ${hashOf(script)}; `;
  const policy = `default-src 'none'; ${scriptSource}style-src ${hashOf(style)}; base-uri 'none'; form-action 'none'`;
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${page.title} · Grandstand</title>
<style>${new Markup(style)}</style>
</head>
<body>
<main${mainClass !== undefined && markup` class="${mainClass}"`}>
<header>
<p class="eyebrow"><b>Grandstand</b> ${about}</p>
<h1>${scenario.name}</h1>
${typeof scenario.description === 'string' && markup`<p class="description">${scenario.description}</p>`}
</header>
${page.body}</main>
${chartData !== undefined && markup`<script type="application/json" id="chart-data">${embeddedJson(chartData)}</script>\n`}${script !== undefined && markup`<script type="module">${new Markup(script)}</script>\n`}</body>
</html>
`.text;
}
