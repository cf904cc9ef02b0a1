import type { CodeReference, Plan } from '../../loadgen/plan/plan.ts';

export const CODE_REFUSED =
  'the scenario has functions that its workers must run, and an agent runs code only if started with --allow-code';

/** The URL of the module that has each piece of this installation's own viewer code, by the name that a plan uses. */
export type BuiltInCode = ReadonlyMap<string, string>;

/** The plan's own path or URL is never used, since it could name any file of this machine. */
function safeCode(code: CodeReference, moduleFile: string | undefined, builtInCode: BuiltInCode): CodeReference {
  if ('builtIn' in code) {
    const moduleUrl = builtInCode.get(code.builtIn);
    if (moduleUrl === undefined) throw new Error(`it has no built-in code named ${JSON.stringify(code.builtIn)}`);
    return { builtIn: code.builtIn, moduleUrl, flaw: code.flaw };
  }
  if (moduleFile === undefined) throw new Error(CODE_REFUSED);
  return { scenarioFile: moduleFile };
}

/**
 * Makes a plan that came over the network safe for a worker here. `moduleFile` holds the scenario's code, if the agent
 * has accepted any. Throws if the plan needs code that is neither there nor built in.
 */
export function safePlan(plan: Plan, moduleFile: string | undefined, builtInCode: BuiltInCode): Plan {
  const { tls } = plan.target;
  return {
    ...plan,
    // Other TLS options can make OpenSSL load a library.
    target: { ...plan.target, tls: tls && { ca: tls.ca, cert: tls.cert, key: tls.key, servername: tls.servername } },
    code: plan.code === undefined ? undefined : safeCode(plan.code, moduleFile, builtInCode),
  };
}
