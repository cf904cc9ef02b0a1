import { expect, test } from 'vitest';
import { findFigure } from './figure-path.ts';
import { declarationsIn, FIGURES } from './figures.ts';

const declared = declarationsIn(FIGURES);

test('every declared figure is in the result, where a budget can name it', () => {
  for (const [name, { kind }] of declared) {
    const path = name.replace('*', '0') + (kind === 'latency' || kind === 'percentiles' ? '.p99' : '');
    expect(findFigure(path).name).toBe(name);
  }
});

test('every figure that a declaration refers to exists', () => {
  for (const [name, { needs, needsInRun, shownWith, successShare, compared }] of declared) {
    const paths = [
      needs?.anyOf,
      needsInRun?.anyOf,
      shownWith,
      successShare && name.replace(/\w+$/, successShare),
      Array.isArray(compared) ? compared.map((key) => `${name}.${key}`) : undefined,
    ];
    for (const path of paths.flat()) if (path !== undefined) expect(() => findFigure(path), name).not.toThrow();
  }
});

test.each(['counter', 'series', 'metric'] as const)('no two figures share a %s', (trait) => {
  const values = declared.flatMap(([, declaration]) => declaration[trait] ?? []);
  expect(values).toEqual([...new Set(values)]);
});

test('every definition is one sentence', () => {
  for (const [name, { definition }] of declared) expect(definition, name).toMatch(/^[A-Z](?!.*\. ).*\.$/);
});
