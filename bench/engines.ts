// Each provider fault against each real CLI behind the meter: `npx tsx bench/engines.ts [kind|scenario ...]`.
import { isDeepStrictEqual } from 'node:util';
import { USAGE_FIELDS } from '../campaign/usage.ts';
import { KINDS, runCli } from '../test/engines/support.ts';
import { startProvider } from '../test/support/provider.ts';

const moves = [{ shell: 'echo one' }, { answer: 'done' }];
const always = (fault) => ({ fault, after: 1 });
const once = (fault) => ({ fault, after: 1, times: 1 });
const saw = (role) => (run) => run.requests.some((request) => request.role === role) && finished(run);
const finished = (run) => run.trace.ending.kind === 'finished' && run.trace.answer === 'done';
const failed = (failure) => (run) => run.responses.at(-1).failure === failure && !finished(run);
const stopped = (failure) => (run) => run.stops[0]?.failure === failure;
// Gemini CLI never sends a cut request again.
const recovered = (run) =>
  run.responses[1].state === 'cut' && (finished(run) || run.trace.ending.failure === 'outage');

const SCENARIOS = {
  success: [{}, finished],
  subagent: [{ subagent: true }, saw('subagent')],
  compaction: [{ compaction: true }, (run) => saw('side')(run) && run.requests.length < 20],
  cut: [once('cut'), recovered],
  'cut-always': [always('cut'), failed('outage')],
  'early-close': [once('early-close'), recovered],
  'stream-error': [always('stream-error'), failed('outage')],
  'no-usage': [once('no-usage'), (run) => run.responses[1].output_tokens === null],
  401: [always('401'), stopped('auth')],
  429: [once('429'), (run) => finished(run) && run.waitedMs >= 1000],
  '429-always': [always('429'), failed('rate_limit')],
  '429-long': [{ ...always('429'), retryAfterS: 600 }, stopped('rate_limit')],
  quota: [always('quota'), stopped('quota')],
  500: [always('500'), failed('outage')],
  context: [always('context'), (run) => run.trace.ending.limit === 'context'],
  hang: [always('hang'), (run) => run.responses[1].state === 'cut', { timeMs: 15_000 }],
  endless: [
    { endless: true },
    (run) => run.stops[0]?.limit === 'tokens',
    { meter: { cap: { usd: null, tokens: 30_000 } } },
  ],
  model: [{ model: 'another-model' }, (run) => run.responses.every(({ model }) => model === 'another-model')],
};

function chosen(names) {
  const asked = names.filter((name) => process.argv.includes(name));
  return asked.length > 0 ? asked : names;
}

for (const kind of chosen(KINDS)) {
  for (const name of chosen(Object.keys(SCENARIOS))) {
    const [behaviour, happened, options] = SCENARIOS[name];
    const provider = await startProvider({ moves, ...behaviour });
    const started = performance.now();
    const run = { ...(await runCli(kind, provider.url, options)), requests: provider.requests };
    await provider.close();
    const known = (rows) =>
      rows.filter((row) => row?.output_tokens).map((row) => USAGE_FIELDS.map((field) => row[field]));
    const exact = isDeepStrictEqual(known(run.responses), known(provider.served().map(({ usage }) => usage)));
    const ok = exact && happened(run);
    if (!ok) process.exitCode = 1;
    const seconds = ((performance.now() - started) / 1000).toFixed(1);
    const states = run.responses
      .map(({ state, failure }) => (failure ? `${state}/${failure}` : state))
      .join(' ');
    console.log(ok ? 'ok  ' : 'FAIL', kind, name, `${seconds} s:`, states, JSON.stringify(run.trace.ending));
  }
}
