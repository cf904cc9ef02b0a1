import { resultWith, withHostileText } from '../result.fixture.ts';

/** Runs that differ only in their ids, and in what `change` does to each. */
export function side(label, change, length = 5) {
  return Array.from({ length }, (_, index) => ({
    name: `${label}-${index + 1}`,
    result: resultWith((result) => {
      result.run.id = `${label}${index}`;
      change(result, index);
    }),
  }));
}

/** Hostile text everywhere but in the id, which must tell the runs apart. */
export function withHostileRun(result) {
  const { id } = result.run;
  withHostileText(result);
  result.run.id = id;
}
