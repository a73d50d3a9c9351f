/** npx tsx bench/chaos.ts [KILLS] [SEED] */
import { runChaos } from './chaos-run.ts';

const [kills = 200, seed = 1] = process.argv.slice(2).map(Number);
const result = await runChaos({ kills, seed, log: console.error });
console.table(result);
const { repeated, lost, unsolved, strays, ledger_tokens, served_tokens } = result;
process.exitCode = repeated + lost + unsolved + strays === 0 && ledger_tokens === served_tokens ? 0 : 1;
