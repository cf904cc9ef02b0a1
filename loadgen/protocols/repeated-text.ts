/** Whether the bytes spell `text`. Always false for text that is not ASCII. Does not allocate. */
export function spells(bytes: Buffer, start: number, end: number, text: string): boolean {
  if (end - start !== text.length) return false;
  for (let index = 0; index < text.length; index++) {
    const byte = bytes[start + index]!;
    if (byte !== text.charCodeAt(index) || byte > 0x7f) return false;
  }
  return true;
}

/** Decodes short texts that viewer after viewer gets, such as an event's id, allocating only when the text changes. */
export class RepeatedText {
  private readonly convert: ((text: string) => string) | undefined;
  private last = '';
  private converted = '';

  /** `convert` is applied to the text, again only when it changes. */
  constructor(convert?: (text: string) => string) {
    this.convert = convert;
  }

  decode(bytes: Buffer, start: number, end: number): string {
    if (!spells(bytes, start, end, this.last)) {
      this.last = bytes.toString('utf8', start, end);
      this.converted = this.convert?.(this.last) ?? this.last;
    }
    return this.converted;
  }
}
