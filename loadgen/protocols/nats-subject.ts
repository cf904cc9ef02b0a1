/** Whether the text stays one word in a control line. A space would name a queue group, and a line break a command. */
export function isNatsSubject(text: string): boolean {
  return /^[^\s\0]+$/.test(text);
}
