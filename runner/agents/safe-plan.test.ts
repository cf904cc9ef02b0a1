import { expect, test } from 'vitest';
import { safePlan } from './safe-plan.ts';

test("built-in code comes from the agent's own module, whatever else the plan names", () => {
  const code = { builtIn: 'match', moduleUrl: 'file:///elsewhere.js', scenarioFile: 'elsewhere.ts', flaw: 'misroute' };
  const plan = safePlan({ target: {}, code }, undefined, new Map([['match', 'file:///installed.js']]));
  expect(plan.code).toEqual({ builtIn: 'match', moduleUrl: 'file:///installed.js', flaw: 'misroute' });
});
