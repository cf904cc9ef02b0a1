import { openDescriptors, residentBytes } from '../cost/process-tree.ts';

const MOST_GROWTH = 0.05;

export interface Footprint {
  readonly workerDescriptors: number;
  readonly workersMB: number;
  readonly controllerMB: number;
}

export function footprintOf(controllerPid: number, workerPids: readonly number[]): Footprint {
  const megabytes = (pids: readonly number[]): number => Math.round(residentBytes(pids) / 1e5) / 10;
  return {
    workerDescriptors: openDescriptors(workerPids),
    workersMB: megabytes(workerPids),
    controllerMB: megabytes([controllerPid]),
  };
}

/**
 * Prints samples taken at even steps, and gives whether they stopped growing. The first third is left to heaps that are
 * finding their size, and the medians of the other two are compared, since garbage comes and goes.
 */
export function isFlat(samples: readonly Footprint[], spareDescriptors = 0): boolean {
  console.table(samples);
  const third = Math.floor(samples.length / 3);
  const parts = [samples.slice(-2 * third, -third), samples.slice(-third)];
  const answers = (['workerDescriptors', 'workersMB', 'controllerMB'] as const).map((key) => {
    const [middle = 0, last = 0] = parts.map(
      (part) => part.map((sample) => sample[key]).sort((a, b) => a - b)[Math.floor(third / 2)],
    );
    const most = middle + (key === 'workerDescriptors' ? spareDescriptors : MOST_GROWTH * middle);
    console.log(
      `${key}: ${middle} in the middle third and ${last} in the last, where up to ${most.toFixed(0)} counts as flat.`,
    );
    // Nothing at all means that the processes had gone before the sample.
    return last > 0 && last <= most;
  });
  return answers.every(Boolean);
}
