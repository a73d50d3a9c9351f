/** The scheduler. It lives in the ledger, so any number of workflows may drive one campaign. */
import { describeAmount } from '../campaign/budget.ts';
import type { OpenBlock } from '../campaign/control.ts';
import type { Progress } from '../campaign/progress.ts';
import { look, lookRounds } from '../analysis/sequential.ts';
import { closeBlock, firstRoundToDo, openBlocks, openNextBlocks, recordLook } from './blocks.ts';
import { frozenOf, setState, withCampaign, type CampaignRow } from './campaigns.ts';
import { awaitedHosts, peersOf } from './hosts.ts';
import type { Ledger, Sql } from './ledger.ts';
import { progressOf } from './progress.ts';
import { readResults } from './results.ts';

export interface Dispatched {
  /** Every open block, not only the new ones. */
  blocks: OpenBlock[];
  progress: Progress;
}

export function dispatch(ledger: Ledger, name: string, host: string): Promise<Dispatched> {
  return withCampaign(ledger, name, async (sql, campaign) => {
    const { kept, opened } = await advance(sql, campaign, host);
    return { blocks: [...kept, ...opened], progress: await progressOf(sql, campaign) };
  });
}

/** Opens what may run now, on the least busy hosts, and notices when nothing is left. */
export async function advance(
  sql: Sql,
  campaign: CampaignRow,
  host: string,
): Promise<Record<'kept' | 'opened', OpenBlock[]>> {
  const kept: OpenBlock[] = [];
  // A block that waits for a lost host holds no slot, so the rest goes on.
  let free = campaign.concurrency;
  for (const { alive, started, ...block } of await openBlocks(sql, campaign)) {
    if (alive || started) kept.push(block);
    else await closeBlock(sql, block.id);
    if (alive) free--;
  }

  let opened: OpenBlock[] = [];
  if (campaign.state === 'running' && free > 0 && campaign.back_off_ms <= 0) {
    const lastRound = await nextLook(sql, campaign, kept.length === 0);
    opened = await openNextBlocks(sql, campaign, spread(free, await peersOf(sql, host), kept), lastRound);
  }
  if (campaign.state === 'running' && kept.length + opened.length === 0) await conclude(sql, campaign);
  return { kept, opened };
}

/** A host for each free slot. */
function spread(slots: number, hosts: string[], open: OpenBlock[]): string[] {
  const loads = hosts.map((id) => open.filter(({ host }) => host === id).length);
  return Array.from({ length: slots }, () => {
    const least = loads.indexOf(Math.min(...loads));
    loads[least]!++;
    return hosts[least]!;
  });
}

/** The last round that may start. Nothing is paid for beyond a look until that look has been taken. */
async function nextLook(sql: Sql, campaign: CampaignRow, idle: boolean): Promise<number> {
  const frozen = await frozenOf(sql, campaign);
  const ahead = frozen.stop_early ? lookRounds(frozen).filter((round) => round > campaign.looked_round) : [];
  for (const round of ahead) {
    if (campaign.stopped_early) break;
    if (!idle || ((await firstRoundToDo(sql, campaign)) ?? Infinity) <= round) return round;
    await recordLook(sql, campaign, round, look(await readResults(sql, campaign.name), round));
  }
  return campaign.samples;
}

async function conclude(sql: Sql, campaign: CampaignRow): Promise<void> {
  if ((await firstRoundToDo(sql, campaign)) === null) return setState(sql, campaign, 'finished', null);
  if (campaign.back_off_ms > 0 || (await awaitedHosts(sql, campaign.id)).length > 0) return;
  const { budget_usd: usd, budget_tokens: tokens } = campaign;
  const spent = {
    usd: usd === null ? null : campaign.charged_usd,
    tokens: tokens === null ? null : campaign.charged_tokens,
  };
  const option = usd === null ? '--budget-tokens' : '--budget-usd';
  const reason =
    `the budget (${describeAmount({ usd, tokens })}) can't cover another block at its caps, ` +
    `with ${describeAmount(spent)} charged; raise it with \`steelyard resume ${campaign.name} ${option} N\``;
  await setState(sql, campaign, 'halted', reason);
}
