const quoted = (word: string): string => (/^[\w./:=%,+@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** The shell command that repeats a run, from the arguments that followed `grandstand`. It saves to a new folder. */
export function repeatCommand(args: readonly string[], seed: number): string {
  const isReplaced = (arg: string, index: number): boolean =>
    /^--(seed|out)(=|$)/.test(arg) || /^--(seed|out)$/.test(args[index - 1] ?? '');
  const kept = args.filter((arg, index) => !isReplaced(arg, index));
  return ['grandstand', ...kept, '--seed', String(seed)].map(quoted).join(' ');
}
