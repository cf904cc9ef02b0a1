import type { RecordCheck } from '../contract/driver.ts';
import type { ComponentReport } from '../stack-api/component-report.ts';

const REPORT_EVERY_MS = 100;

/** Gathers a service's inputs and check samples, and passes them on several times a second when there are any. */
export class ServiceCounts {
  inputs = 0;
  #checks: NonNullable<ComponentReport['checks']> = {};
  readonly #report: (report: ComponentReport) => void;
  readonly #timer: NodeJS.Timeout = setInterval(() => this.#flush(), REPORT_EVERY_MS);

  constructor(report: (report: ComponentReport) => void) {
    this.#report = report;
  }

  readonly record: RecordCheck = (name, value, times = 1) => {
    const check = this.#checks[name] ?? { samples: 0, sum: 0 };
    this.#checks[name] = check;
    check.samples += times;
    check.sum += Number(value) * times;
  };

  close(): void {
    clearInterval(this.#timer);
    this.#flush();
  }

  #flush(): void {
    if (this.inputs === 0 && Object.keys(this.#checks).length === 0) return;
    this.#report({ inputs: this.inputs, checks: this.#checks });
    this.inputs = 0;
    this.#checks = {};
  }
}
