import type { FaultAction } from './fault.ts';

/** Keeps two faults off one component or link at a time, where the healing of one would undo the other. */
export class SubjectLocks {
  readonly #holders = new Map<object, string>();

  /** The same fault, except that it cannot be applied while another has any of its subjects. */
  guard(action: FaultAction, subjects: readonly object[]): FaultAction {
    let isHolding = false;
    return {
      name: action.name,
      apply: async (stopped) => {
        const holder = subjects.map((subject) => this.#holders.get(subject)).find((name) => name !== undefined);
        if (holder !== undefined) throw new Error(`"${holder}" was not over yet`);
        for (const subject of subjects) this.#holders.set(subject, action.name);
        isHolding = true;
        await action.apply(stopped);
      },
      heal: async () => {
        if (!isHolding) return;
        await action.heal().finally(() => {
          for (const subject of subjects) this.#holders.delete(subject);
        });
      },
    };
  }
}
