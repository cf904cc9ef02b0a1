import { ProtocolError } from './protocol-error.ts';

export interface ResponseHead {
  readonly status: number;
  /** An HTTP/1.0 server closes the connection after its response, unless it says otherwise. */
  readonly isVersion10: boolean;
  /** The values of a repeated header are joined with commas. */
  header(lowerCaseName: string): string | undefined;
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

  get isVersion10(): boolean {
    return this.text.startsWith('HTTP/1.0');
  }

  header(lowerCaseName: string): string | undefined {
    const label = `\n${lowerCaseName}:`;
    let joined: string | undefined;
    let at = this.lowerCase.indexOf(label);
    while (at >= 0) {
      const lineEnd = this.text.indexOf('\n', at + 1);
      const value = this.text.slice(at + label.length, lineEnd).trim();
      joined = joined === undefined ? value : `${joined}, ${value}`;
      at = this.lowerCase.indexOf(label, lineEnd);
    }
    return joined;
  }
}
