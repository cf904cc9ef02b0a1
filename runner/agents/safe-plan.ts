import type { CodeReference, Plan } from '../../loadgen/plan/plan.ts';

export const CODE_REFUSED =
  'the scenario has functions that its workers must run, and an agent runs code only if started with --allow-code';

function safeCode(code: CodeReference, moduleFile: string | undefined, workloads: readonly string[]): CodeReference {
  if ('workload' in code) {
    const workload = workloads.find((name) => name === code.workload);
    if (workload === undefined) throw new Error(`it has no workload named ${JSON.stringify(code.workload)}`);
    return { workload, flaw: code.flaw };
  }
  if (moduleFile === undefined) throw new Error(CODE_REFUSED);
  // The plan's own path is never used: it could name any file of this machine.
  return { scenarioFile: moduleFile };
}

/**
 * Makes a plan that came over the network safe for a worker here. `moduleFile` holds the scenario's code, if the agent
 * has accepted any, and `workloads` names the bundled ones. Throws if the plan needs other code.
 */
export function safePlan(plan: Plan, moduleFile: string | undefined, workloads: readonly string[]): Plan {
  const { tls } = plan.target;
  return {
    ...plan,
    // Other TLS options can make OpenSSL load a library.
    target: { ...plan.target, tls: tls && { ca: tls.ca, cert: tls.cert, key: tls.key, servername: tls.servername } },
    code: plan.code === undefined ? undefined : safeCode(plan.code, moduleFile, workloads),
  };
}
