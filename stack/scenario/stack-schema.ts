import { z } from 'zod';
import { faultSchema } from '../../contract/fault-schema.ts';
import { type StackScenario, stackScenarioSchema } from '../../contract/scenario.ts';
import { isServed, type Workload } from '../../stack-api/workload.ts';

/** What `kill` and `pause` can name. */
function componentsOf(workload: Workload): string[] {
  if (!isServed(workload)) return ['gateway', 'engine', 'nats'];
  return ['gateway', ...Object.keys(workload.services), 'nats', ...(workload.needsRedis ? ['redis'] : [])];
}

/** The stack's schema, taking the keys and components of these workloads and no others. `names` is all there are. */
export function stackSchemaFor(names: readonly string[], workloads: readonly Workload[]): z.ZodType<StackScenario> {
  const { shape } = stackScenarioSchema;
  const keysOf = (part: 'target' | 'publish'): z.ZodRawShape =>
    Object.assign({}, ...workloads.map((workload) => workload.keys?.[part]));
  const component = z.enum([...new Set(workloads.flatMap(componentsOf))]).optional();
  const { kill, pause } = faultSchema.shape;
  return stackScenarioSchema.extend({
    target: z
      .strictObject({
        ...shape.target.shape,
        stack: z.enum(names).meta({ ...shape.target.shape.stack.meta() }),
        ...keysOf('target'),
      })
      .meta({ ...shape.target.meta() }),
    publish: z
      .strictObject({ ...shape.publish.unwrap().shape, ...keysOf('publish') })
      .prefault({})
      .meta({ ...shape.publish.meta() }),
    faults: z
      .array(
        faultSchema.extend({
          kill: component.meta({ ...kill.unwrap().meta() }),
          pause: component.meta({ ...pause.unwrap().meta() }),
        }),
      )
      .default([])
      .meta({ ...shape.faults.meta() }),
  });
}
