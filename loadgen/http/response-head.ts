import { ProtocolError } from './protocol-error.ts';

export interface ResponseHead {
  readonly status: number;
  /** Whether the connection may carry another request. With HTTP/1.0, only if the server says so. */
  readonly staysOpen: boolean;
  /** The values of a repeated header are joined with commas. */
  header(lowerCaseName: string): string | undefined;
  values(lowerCaseName: string): string[];
}

const STATUS_LINE = /^HTTP\/1\.[01] [1-9]\d\d[ \r\n]/;
const STATUS_AT = 'HTTP/1.1 '.length;

/** Headers are looked up in the text when asked for, since a caller wants two or three of a dozen. */
export class ParsedHead implements ResponseHead {
  readonly status: number;
  private readonly text: string;
  private readonly lowerCase: string;

  /** `text` is Latin-1, which keeps its length in lower case, and ends with the empty line. */
  constructor(text: string) {
    if (!STATUS_LINE.test(text)) throw new ProtocolError('not HTTP');
    this.status = Number(text.slice(STATUS_AT, STATUS_AT + 3));
    this.text = text;
    this.lowerCase = text.toLowerCase();
  }

  get staysOpen(): boolean {
    const connection = this.header('connection');
    return this.text.startsWith('HTTP/1.0') ? listsWord(connection, 'keep-alive') : !listsWord(connection, 'close');
  }

  header(lowerCaseName: string): string | undefined {
    const values = this.values(lowerCaseName);
    return values.length > 1 ? values.join(', ') : values[0];
  }

  values(lowerCaseName: string): string[] {
    const label = `\n${lowerCaseName}:`;
    const values: string[] = [];
    let at = this.lowerCase.indexOf(label);
    while (at >= 0) {
      const lineEnd = this.text.indexOf('\n', at + 1);
      values.push(this.text.slice(at + label.length, lineEnd).trim());
      at = this.lowerCase.indexOf(label, lineEnd);
    }
    return values;
  }
}

/** Whether a header that is a list, such as `Connection`, has this word. */
export function listsWord(list: string | undefined, lowerCaseWord: string): boolean {
  const text = list?.toLowerCase() ?? '';
  return text === lowerCaseWord || (text.includes(lowerCaseWord) && text.split(/\s*,\s*/).includes(lowerCaseWord));
}
