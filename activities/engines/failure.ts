import type { Failure } from '../../campaign/outcome.ts';

const CONTEXT =
  /context.(length|window|limit)|prompt.is.too.long|prompt_too_long|request_too_large|exceeds the maximum number of tokens/i;
const BAD_KEY =
  /(invalid|incorrect|missing).(x-)?api.key|api.key.(not valid|invalid|expired)|authentication|unauthori[sz]ed|unauthenticated|not logged in|token.(has.|is.)?(expired|revoked)/i;
const SPENT =
  /insufficient.quota|credit.balance|billing_(error|hard_limit|not_active)|usage.limit|spend(ing)?.(limit|cap)|daily quota|PerDay|limit: 0\b/i;
/** Google words a per-minute limit as "You exceeded your current quota", so these signs come first. */
const PASSING = /per.?min|retry in|retryDelay/i;
const QUOTA = /quota.(exceeded|exhausted)|(exceeded|exhausted|out of) (your )?(current )?quota|billing/i;
const RATE = /rate.?limit|too many requests|resource.(has been.)?exhausted|slow.down|\b429\b/i;
const OUTAGE =
  /overloaded|high demand|at capacity|unavailable|server.error|internal.error|api_error|bad gateway|timed? ?out|disconnected|connection|network|fetch failed|terminated|ECONN|\b5\d\d\b/i;

/** Why a provider gave no answer, from its status where there is one, and its words. Null where neither says. */
export function failureOf(status: number | null, message: string): Failure | null {
  const text = message.slice(0, 8192);
  if (status !== null && (status >= 500 || status === 408 || status === 409)) return 'outage';
  if (status === 401) return 'auth';
  if (status === 402 || SPENT.test(text)) return 'quota';
  if (PASSING.test(text) && (status === null || status === 429)) return 'rate_limit';
  if (QUOTA.test(text)) return 'quota';
  if (status === 429) return 'rate_limit';
  if (status === 413 || CONTEXT.test(text)) return 'context';
  if (status === 403 || BAD_KEY.test(text)) return 'auth';
  if (status !== null) return 'request';
  if (RATE.test(text)) return 'rate_limit';
  if (/\b40[13]\b/.test(text)) return 'auth';
  if (OUTAGE.test(text)) return 'outage';
  return /\b4\d\d\b|invalid.(request|argument|prompt)/i.test(text) ? 'request' : null;
}
