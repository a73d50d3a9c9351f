// What stop_early saves and costs. Run: npx tsx bench/statistics-stopping.ts [campaigns per case]
import { samplesNeeded } from '../analysis/power.ts';
import type { Results } from '../analysis/results.ts';
import { look, lookRounds } from '../analysis/sequential.ts';
import { analyse } from '../analysis/study.ts';
import type { Gates } from '../campaign/gates.ts';
import { generated, random, resultsOf } from '../test/analysis/results.ts';

const CAMPAIGNS = Number(process.argv[2] ?? 4000);
const DESIGN = { tasks: 4, samples: 10, pairSd: 0.5 };

function untilStopped(results: Results): Results {
  const round = lookRounds(results.campaign.frozen!).find((one) => look(results, one)) ?? Infinity;
  return { ...results, attempts: results.attempts.filter(({ sample }) => sample <= round) };
}

const share = (count: number, of = CAMPAIGNS): string => ((100 * count) / of).toFixed(1);

function simulate(saving: number, { gates = {} as Gates, arms = 1 } = {}) {
  const source = random(1000 * arms + saving);
  const others = Array.from({ length: arms }, (_, i) => [`mcp${i}`, 1 - saving / 100]);
  const ratios = { shell: 1, ...Object.fromEntries(others) };
  const tally = () => ({ attempts: 0, verdicts: 0, covered: 0, passed: 0 });
  const [early, fixed] = [tally(), tally()];
  for (let campaign = 0; campaign < CAMPAIGNS; campaign++) {
    const attempts = generated(source, { ...DESIGN, ratios });
    for (const counts of [early, fixed]) {
      const results = untilStopped(resultsOf(attempts, { gates, stop_early: counts === early }));
      const study = analyse(results, { brief: true });
      const ci = study.comparisons[0]!.metrics.total_tokens.ci!;
      counts.attempts += results.attempts.length;
      counts.verdicts += Number(study.comparisons.some(({ verdict }) => verdict.result !== 'undecided'));
      counts.covered += Number(ci[0] <= saving && saving <= ci[1]);
      counts.passed += Number(study.gates.every((gate) => gate.passed));
    }
  }
  return { early, fixed, used: share(early.attempts, fixed.attempts) };
}

console.log(`4 tasks x 10 samples, pair SD 0.5, ${CAMPAIGNS} campaigns a case. All figures are in percent.`);
const cases = [
  [0, 1],
  [0, 3],
  [20, 1],
  [37, 1],
  [-50, 1],
] as const;
console.table(
  cases.map(([saving, arms]) => {
    const { early, fixed, used } = simulate(saving, { arms });
    return {
      'true saving': saving,
      arms: arms + 1,
      'attempts used': used,
      verdicts: share(early.verdicts),
      'verdicts, fixed': share(fixed.verdicts),
      'ci coverage': share(early.covered),
    };
  }),
);
console.table(
  ['min_reduction_percent', 'min_lower_bound_percent'].flatMap((rule) =>
    [0, 20, 25, 37, 50].map((saving) => {
      const { early, fixed, used } = simulate(saving, { gates: { total_tokens: { [rule]: 25 } } });
      return {
        gate: `${rule} 25`,
        'true saving': saving,
        'attempts used': used,
        passed: share(early.passed),
        'passed, fixed': share(fixed.passed),
      };
    }),
  ),
);

const source = random(7);
const ratios = { shell: 1, mcp: 0.8 };
let reached = 0;
for (let campaign = 0; campaign < CAMPAIGNS; campaign++) {
  const pilot = resultsOf(generated(source, { ...DESIGN, samples: 5, ratios }));
  const samples = samplesNeeded(pilot, { savingPercent: 20, tasks: DESIGN.tasks })[0]!.samples!;
  const { comparisons } = analyse(resultsOf(generated(source, { ...DESIGN, samples, ratios })), {
    brief: true,
  });
  reached += Number(comparisons[0]!.verdict.result === 'cheaper');
}
console.log(`Campaigns sized by a 5-sample pilot find a true 20% saving ${share(reached)}% of the time.`);
