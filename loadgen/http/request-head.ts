import { urlCredentials } from './url-credentials.ts';

const LINE_BREAKS = /[\r\n\0]+/g;
const HOST_LINE = /^host:/im;
const CONTENT_TYPE_LINE = /^content-type:/im;
const AUTHORIZATION_LINE = /^authorization:/im;
const ACCEPT_ENCODING_LINE = /^accept-encoding:/im;
const USER_AGENT_LINE = /^user-agent:/im;
const COOKIE_LINE = /^cookie:[^\r]*/im;

/** One line for each header, each ending in CRLF. A line break in a name or value becomes a space. */
export function headerLines(headers: Record<string, string>): string {
  let lines = '';
  for (const name in headers) lines += `${`${name}: ${headers[name]}`.replace(LINE_BREAKS, ' ')}\r\n`;
  return lines;
}

/** The cookies go after any that the lines have, unless those have the same name: the server's newer value wins. */
export function withCookies(lines: string, cookies: string | undefined): string {
  if (cookies === undefined) return lines;
  const given = COOKIE_LINE.exec(lines)?.[0];
  if (given === undefined) return `${lines}Cookie: ${cookies}\r\n`;
  const pairs = given.slice('cookie:'.length).trim().split(/;\s*/);
  const kept = pairs.filter((pair) => pair !== '' && !`; ${cookies}`.includes(`; ${pair.split('=')[0]}=`));
  return lines.replace(COOKIE_LINE, () => `Cookie: ${[...kept, cookies].join('; ')}`);
}

export const withUserAgent = (lines: string): string =>
  USER_AGENT_LINE.test(lines) ? lines : `${lines}User-Agent: Grandstand\r\n`;

/** Adds what a browser sends with every request, where the lines do not have it. */
export function viewerLines(lines: string, cookies: string | undefined): string {
  const encoding = ACCEPT_ENCODING_LINE.test(lines) ? '' : 'Accept-Encoding: gzip\r\n';
  return withCookies(withUserAgent(lines) + encoding, cookies);
}

/** A whole request, but for any body. A `Host` or `Authorization` among the lines wins over the one that the URL implies. */
export function requestHead(url: URL, lines: string, method: string = 'GET'): string {
  let head = `${method} ${url.pathname || '/'}${url.search} HTTP/1.1\r\n`;
  if (!HOST_LINE.test(lines)) head += `Host: ${url.host}\r\n`;
  if ((url.username || url.password) && !AUTHORIZATION_LINE.test(lines)) {
    const { user = '', password = '' } = urlCredentials(url);
    head += `Authorization: Basic ${Buffer.from(`${user}:${password}`).toString('base64')}\r\n`;
  }
  return `${head}${lines}\r\n`;
}

/** A body is called JSON unless a line says otherwise. */
export function requestText(method: string, url: URL, lines: string, body: string | undefined): string {
  if (body === undefined) return requestHead(url, method === 'GET' ? lines : `${lines}Content-Length: 0\r\n`, method);
  const type = CONTENT_TYPE_LINE.test(lines) ? '' : 'Content-Type: application/json\r\n';
  return requestHead(url, `${lines}${type}Content-Length: ${Buffer.byteLength(body)}\r\n`, method) + body;
}
