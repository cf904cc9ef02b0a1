import { urlCredentials } from './url-credentials.ts';

const LINE_BREAKS = /[\r\n\0]+/g;
const HOST_LINE = /^host:/im;
const AUTHORIZATION_LINE = /^authorization:/im;

/** One line for each header, each ending in CRLF. A line break in a name or value becomes a space. */
export function headerLines(headers: Record<string, string>): string {
  let lines = '';
  for (const name in headers) lines += `${`${name}: ${headers[name]}`.replace(LINE_BREAKS, ' ')}\r\n`;
  return lines;
}

/** A whole GET request. A `Host` or `Authorization` among the lines wins over the one that the URL implies. */
export function requestHead(url: URL, lines: string): string {
  let head = `GET ${url.pathname || '/'}${url.search} HTTP/1.1\r\n`;
  if (!HOST_LINE.test(lines)) head += `Host: ${url.host}\r\n`;
  if ((url.username || url.password) && !AUTHORIZATION_LINE.test(lines)) {
    const { user = '', password = '' } = urlCredentials(url);
    head += `Authorization: Basic ${Buffer.from(`${user}:${password}`).toString('base64')}\r\n`;
  }
  return `${head}${lines}\r\n`;
}
