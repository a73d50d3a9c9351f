import { availableParallelism } from 'node:os';
import pLimit from 'p-limit';

/** After this, the work is waiting on something else, such as a long test run, and gives up its place. */
const PLACE_MS = 400;

/**
 * A queue for bursts of CPU work. When fifty agents end together, serving them all at once has every slot idle
 * until the last is done, and they end together again. Served in turn, they drift apart.
 */
export function pacer(): <T>(work: () => Promise<T>) => Promise<T> {
  const limit = pLimit(2 * availableParallelism());
  return (work) =>
    new Promise((resolve) => {
      void limit(
        () =>
          new Promise((leave) => {
            const timer = setTimeout(leave, PLACE_MS);
            resolve(work().finally(() => leave(clearTimeout(timer))));
          }),
      );
    });
}
