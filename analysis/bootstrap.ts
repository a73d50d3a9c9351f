/** The deterministic task bootstrap of ewhauser/bazel-mcp, to the bit, so that figures can be compared. */
import type { MetricName } from '../campaign/metrics.ts';
import type { Interval } from './report-schema.ts';

const REPLICATES = 4000;
const [LOW_RANK, HIGH_RANK] = [99, 3899];

/** The figures that bazel-mcp gives an interval, and the labels that seed them. */
export const BOOTSTRAP_LABELS: Partial<Record<MetricName, string>> = {
  total_tokens: 'total',
  uncached_input_tokens: 'uncached',
  concordant_total_tokens: 'concordant',
  weighted_0_tokens: 'weighted:0',
  weighted_25_tokens: 'weighted:25',
  weighted_100_tokens: 'weighted:100',
};

// x = x * 6364136223846793005 + 1442695040888963407, mod 2^64, in halves of 32 bits: BigInt is far slower.
const [TIMES_HIGH, TIMES_LOW] = [0x5851f42d, 0x4c957f2d];
const [PLUS_HIGH, PLUS_LOW] = [0x14057b7e, 0xf767814f];

/** `tasks` are in the order of their names. */
export function bootstrap(
  tasks: readonly { baseline: number; arm: number }[],
  label: string,
): Interval | null {
  const k = tasks.length;
  if (k < 2) return null;
  const totals = new Float64Array(tasks.flatMap((task) => [task.baseline, task.arm]));
  const seed = fnv1a(label) || 1n;
  const state = Int32Array.of(Number(seed >> 32n), Number(seed & 0xffffffffn));
  const reductions = new Float64Array(REPLICATES);
  for (let i = 0; i < REPLICATES; i++) reductions[i] = replicate(totals, k, state);
  reductions.sort();
  return [reductions[LOW_RANK]!, reductions[HIGH_RANK]!];
}

function replicate(totals: Float64Array, k: number, state: Int32Array): number {
  let high = state[0]!;
  let low = state[1]!;
  let baseline = 0;
  let arm = 0;
  for (let draw = 0; draw < k; draw++) {
    const next = (Math.imul(low, TIMES_LOW) + PLUS_LOW) | 0;
    // The double is off by at most 2^11, and the exact value is a multiple of 2^32, so rounding recovers it.
    const carry = (((low >>> 0) * TIMES_LOW + PLUS_LOW - (next >>> 0)) / 2 ** 32 + 0.5) | 0;
    high = (Math.imul(high, TIMES_LOW) + Math.imul(low, TIMES_HIGH) + PLUS_HIGH + carry) | 0;
    low = next;
    // Twice `high % k`, which V8 works out three times as slowly for unsigned values.
    const index = (high - Math.imul((high >>> 0) / k, k)) << 1;
    baseline += totals[index]!;
    arm += totals[index + 1]!;
  }
  state[0] = high;
  state[1] = low;
  return baseline === 0 ? 0 : 100 * (1 - arm / baseline);
}

function fnv1a(text: string): bigint {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash;
}
