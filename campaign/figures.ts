/** The columns of a try, from what was observed of it. */
import { chargeOf } from './budget.ts';
import type { Amount } from './frozen.ts';
import type { Observed } from './judge.ts';
import { costUsd, type Price } from './price.ts';
import type { Event } from './trace.ts';
import { sumKnown, sumUsage, totalTokens, UNKNOWN_USAGE, type Usage } from './usage.ts';

export interface Spend extends Usage {
  cost_usd: number | null;
  spent_tokens: number | null;
  spent_usd: number | null;
  charged_tokens: number;
  charged_usd: number;
  cli_total_tokens: number | null;
  responses: number | null;
}

/** `price` is for an unmetered engine, whose one total stands in for its responses. */
export function spendOf({ responses, trace, result }: Observed, cap: Amount, price: Price | null): Spend {
  const streamed = trace.usage ?? UNKNOWN_USAGE;
  // A total spans many responses, so its size says nothing about their long-context tier.
  const flat = price && { ...price, tiers: [] };
  const unlaunched = result !== null && result.resources === null;
  const paid = responses?.filter(({ state }) => state !== 'refused') ?? [
    { ...streamed, state: 'complete', cost_usd: flat && costUsd(streamed, flat) },
  ];
  const complete = paid.filter(({ state }) => state === 'complete');
  const onlyCut = complete.length === 0 && paid.length > 0;
  const tokens = unlaunched ? [] : paid.map(totalTokens);
  const dollars = unlaunched ? [] : paid.map((response) => response.cost_usd);
  // A response cut after its input was reported has an unknown rest.
  const rest = paid.length > complete.length ? [null] : [];
  return {
    ...(onlyCut ? UNKNOWN_USAGE : sumUsage(complete)),
    cost_usd: onlyCut ? null : sumKnown(complete.map((response) => response.cost_usd)),
    spent_tokens: sumKnown([...tokens, ...rest]),
    spent_usd: sumKnown([...dollars, ...rest]),
    charged_tokens: Math.ceil(chargeOf([...tokens, ...rest], cap.tokens)),
    charged_usd: chargeOf([...dollars, ...rest], cap.usd),
    cli_total_tokens: totalTokens(streamed),
    responses: responses ? complete.length : null,
  };
}

export interface Activity {
  messages: number;
  tool_calls: number;
  command_output_bytes: number;
  mcp_output_bytes: number;
}

export function activityOf(events: Event[]): Activity {
  const activity = { messages: 0, tool_calls: 0, command_output_bytes: 0, mcp_output_bytes: 0 };
  for (const event of events) {
    activity[event.kind === 'message' ? 'messages' : 'tool_calls']++;
    if (event.kind === 'command' || event.kind === 'mcp')
      activity[`${event.kind}_output_bytes`] += event.output_bytes;
  }
  return activity;
}
