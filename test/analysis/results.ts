/** Results built in memory, for tests and for the simulations in bench/. */
import type { Attempt, CampaignRow, Results } from '../../analysis/results.ts';
import type { Frozen } from '../../campaign/frozen.ts';

export const SHA = '5650e9cf76d3be4318d5fa3af38ee483ddfd5e4a';

export function attempt(fields: Partial<Attempt>): Attempt {
  return {
    engine: 'codex',
    task: 'a',
    arm: 'shell',
    sample: 1,
    position: null,
    outcome: 'solved',
    reason: null,
    tries: 1,
    host: null,
    model: null,
    cli_version: null,
    fingerprint: null,
    stopped_by: null,
    input_tokens: null,
    cached_input_tokens: null,
    cache_write_tokens: null,
    output_tokens: null,
    reasoning_tokens: null,
    cost_usd: null,
    cli_total_tokens: null,
    visible_bytes: null,
    tool_tokens: null,
    context_tokens: null,
    responses: null,
    messages: null,
    tool_calls: null,
    command_output_bytes: null,
    mcp_output_bytes: null,
    changed_paths: null,
    patch_bytes: null,
    agent_ms: null,
    cpu_ms: null,
    peak_memory_bytes: null,
    ...fields,
  };
}

/** One arm's attempts, from each task's total tokens by sample. */
export function runs(
  arm: string,
  tasks: Record<string, number[]>,
  more: (task: string, sample: number, tokens: number) => Partial<Attempt> = () => ({}),
): Attempt[] {
  return Object.entries(tasks).flatMap(([task, totals]) =>
    totals.map((tokens, i) =>
      attempt({
        arm,
        task,
        sample: i + 1,
        input_tokens: tokens,
        output_tokens: 0,
        ...more(task, i + 1, tokens),
      }),
    ),
  );
}

/** The frozen campaign has only what a report reads. */
export function resultsOf(
  attempts: Attempt[],
  spec: Partial<Frozen> = {},
  row: Partial<CampaignRow> = {},
): Results {
  const names = (key: 'engine' | 'arm' | 'task') => [...new Set(attempts.map((one) => one[key]))];
  const samples = attempts.reduce((most, one) => Math.max(most, one.sample), 0);
  const frozen = {
    engines: names('engine').map((name) => ({ name, kind: 'codex', model: 'gpt-x', effort: null })),
    arms: names('arm').map((name) => ({
      name,
      mcp: {},
      commands: { deny: [] },
      hosted_tools: [],
      engines: {},
    })),
    tasks: names('task').map((name) => ({ name, corpus: { repo: '/home/me/app', sha: SHA } })),
    samples,
    sandbox: { kind: 'bubblewrap' },
    stop_early: false,
    gates: {},
    ...spec,
  } as Frozen;
  return {
    campaign: {
      name: 'trim',
      kind: 'paid',
      frozen,
      baseline: attempts[0]!.arm,
      paired: true,
      source: null,
      steelyard_version: '0.1.0',
      state: 'finished',
      samples,
      exploratory: [],
      stopped: null,
      grading: 1,
      ...row,
    },
    attempts,
    spend: {
      tries: attempts.length,
      tokens: null,
      usd: null,
      unknown_tries: attempts.length,
      known_tokens: 0,
      known_usd: 0,
    },
    observed: [],
  };
}

export interface Random {
  uniform(): number;
  normal(): number;
}

/** A seeded generator: a Weyl sequence through a 32-bit mixer. */
export function random(seed: number): Random {
  let state = Math.imul(seed, 0x2c1b3c6d);
  const uniform = () => {
    let x = (state = (state + 0x9e3779b9) | 0);
    x = Math.imul(x ^ (x >>> 16), 0x21f0aaad);
    x = Math.imul(x ^ (x >>> 15), 0x735a2d97);
    return (((x ^ (x >>> 15)) >>> 0) + 0.5) / 2 ** 32;
  };
  return { uniform, normal: () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform()) };
}

/** A campaign with every column filled. `ratios` are each arm's true usage over the first's. */
export function generated(
  { uniform, normal }: Random,
  {
    tasks,
    samples,
    ratios,
    pairSd = 0.3,
  }: { tasks: number; samples: number; ratios: Record<string, number>; pairSd?: number },
): Attempt[] {
  const arms = Object.entries(ratios);
  return Array.from({ length: tasks }, (_, task) => {
    const size = 1e5 * Math.exp(0.3 * normal());
    return Array.from({ length: samples }, (__, sample) =>
      arms.map(([arm, ratio], slot) => {
        const input = Math.round(size * ratio * Math.exp((pairSd / Math.SQRT2) * normal()));
        const [cached, output] = [Math.round(input * (0.6 + 0.3 * uniform())), Math.round(input / 100)];
        return attempt({
          task: `task-${task + 1}`,
          arm,
          sample: sample + 1,
          position: ((slot + task + sample) % arms.length) + 1,
          host: 'one',
          model: 'gpt-x',
          cli_version: '1.2.3',
          fingerprint: 'ab'.repeat(32),
          input_tokens: input,
          cached_input_tokens: cached,
          cache_write_tokens: 0,
          output_tokens: output,
          reasoning_tokens: output >> 1,
          cost_usd: (input - 0.9 * cached + 8 * output) / 1e6,
          cli_total_tokens: input + output,
          responses: 1 + (input >> 13),
          messages: 2,
          tool_calls: input >> 13,
          command_output_bytes: input >> 2,
          mcp_output_bytes: slot * (input >> 6),
          changed_paths: 1,
          patch_bytes: 400 + (input % 97),
          agent_ms: 60_000 * Math.exp(0.1 * normal()),
          cpu_ms: 2000 + 500 * uniform(),
          peak_memory_bytes: 2e8 + input,
        });
      }),
    );
  }).flat(2);
}
