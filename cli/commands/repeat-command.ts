import { shellWord } from '../../contract/format.ts';

/** `--out` is not among them, since the repeat would overwrite the result that is being looked into. */
const REPEATED = [
  'viewers',
  'duration',
  'set',
  'flaw',
  'metricsPort',
  'metricsHost',
  'profile',
  'profileComponent',
  'seed',
] as const;

type RepeatedFlags = Readonly<Partial<Record<(typeof REPEATED)[number], string | readonly string[]>>>;

/** The command that runs a scenario again. Words are redacted before they are quoted, as quoting can disguise a secret. */
export function repeatCommand(nameOrFile: string, flags: RepeatedFlags, redact: (text: string) => string): string {
  const options = REPEATED.flatMap((key) => {
    const flag = `--${key.replace(/[A-Z]/, (capital) => `-${capital.toLowerCase()}`)}`;
    return [flags[key] ?? []].flat().map((value) => `${flag} ${shellWord(key === 'seed' ? value : redact(value))}`);
  });
  return ['grandstand run', shellWord(redact(nameOrFile)), ...options].join(' ');
}
