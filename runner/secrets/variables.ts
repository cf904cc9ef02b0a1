import { isCredentialName } from './credentials.ts';

/** A value that was taken from the environment. */
export interface Variable {
  readonly name: string;
  readonly value: string;
  /** The literal text on either side of it, which tells a very short value from the same characters elsewhere. */
  readonly before?: string;
  readonly after?: string;
}

export const referenceTo = (name: string): string => `\${${name}}`;

/** A port is known by its name, or by its place at the end of a URL's host. */
function isPort({ name, value, before = '', after = '' }: Variable): boolean {
  const isPlaced = /(?:^|[\w\]]):$/.test(before) && /^(?:[/?]|$)/.test(after);
  return /^\d{1,5}$/.test(value) && !isCredentialName(name) && (isPlaced || /(?:^|_)PORT$/i.test(name));
}

/** Whether it is a port or this machine's own address, which a command also prints for servers of its own. */
export function isNoSecret(variable: Variable): boolean {
  return isPort(variable) || /^(?:localhost|127\.0\.0\.1|\[::1\])$/.test(variable.value);
}

/** A small number, a time or a yes is all over ordinary output, where it has nothing to do with the variable. */
export function isCommonplace({ name, value }: Variable): boolean {
  return /^(?:\d{1,5}(?:\.\d+)?(?:ms|s|m|h)?|true|false)$/.test(value) && !isCredentialName(name);
}
