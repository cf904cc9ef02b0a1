import { createHash } from 'node:crypto';
import { type Content, Markup, markup } from '../markup.ts';

export interface Page {
  readonly title: string;
  readonly style: string;
  readonly body: Content;
  /** A module, which runs once the body is there. */
  readonly script?: string;
}

/** A browser hashes the text with LF line ends. */
const withLf = (text: string): string => text.replaceAll('\r', '');

const hashOf = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** One file whose policy lets it use its own style and script, and nothing else. */
export function pageHtml(page: Page): string {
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
${page.body}
${script !== undefined && markup`<script type="module">${new Markup(script)}</script>\n`}</body>
</html>
`.text;
}
