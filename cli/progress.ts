import { describeAmount } from '../campaign/budget.ts';
import { OUTCOMES } from '../campaign/outcome.ts';
import { unfinished, type Progress } from '../campaign/progress.ts';
import { plural } from '../campaign/text.ts';
import type { CampaignRow } from '../db/campaigns.ts';
import { awaitedHosts, isAnyHostAlive } from '../db/hosts.ts';
import type { Sql } from '../db/ledger.ts';
import { isAtRest, reasonsOf } from '../db/progress.ts';

export function doneOf(progress: Progress): number {
  return progress.attempts - progress.pending - progress.running;
}

export function progressLine(progress: Progress, campaign: CampaignRow): string {
  const ended = OUTCOMES.filter(
    (outcome) => outcome !== 'pending' && outcome !== 'running' && progress[outcome] > 0,
  );
  const outcomes =
    ended.length > 0 ? ` (${ended.map((outcome) => `${progress[outcome]} ${outcome}`).join(', ')})` : '';
  const amount = describeAmount({ usd: progress.spent_usd, tokens: progress.spent_tokens });
  const spent = campaign.imported
    ? 'imported'
    : campaign.kind === 'paid'
      ? `${amount} ${progress.unknown_tries > 0 ? `charged (${plural(progress.unknown_tries, 'try', 'tries')} of unknown spend)` : 'spent'}`
      : 'nothing spent';
  return `${progress.campaign}: ${doneOf(progress)}/${progress.attempts} done${outcomes}, ${progress.running} running, ${spent}`;
}

/** What a campaign is waiting for, if anything. */
export async function waitingNotes(sql: Sql, campaign: CampaignRow): Promise<string[]> {
  if (!(await isAtRest(sql, campaign.name)) && !(await isAnyHostAlive(sql))) {
    return [
      `No worker is running. \`steelyard wait ${campaign.name}\` starts one, or after \`up --no-worker\`, \`steelyard worker\`.`,
    ];
  }
  const hosts = await awaitedHosts(sql, campaign.id);
  return [
    ...(campaign.back_off_ms > 0 && campaign.state === 'running'
      ? [
          `Backing off after a refusal by the provider, ${campaign.back_off_ms > 60_000 ? `until ${minuteOf(campaign.back_off_ms)}` : 'briefly'}.`,
        ]
      : []),
    ...hosts.map(
      (host) =>
        `Waiting for the worker on ${host}. If that host is gone for good: steelyard resume ${campaign.name} --abandon-host`,
    ),
  ];
}

/** Why attempts are unscored, and what to do about it. */
export async function stateNotes(sql: Sql, campaign: CampaignRow, progress: Progress): Promise<string[]> {
  const { name, state, reason } = campaign;
  const reasons = await reasonsOf(sql, campaign, progress.solved === 0 || campaign.kind !== 'paid');
  const resumable =
    state !== 'running' &&
    !campaign.imported &&
    unfinished(progress) > 0 &&
    !reason?.includes('steelyard resume');
  return [
    ...(reason ? [`${name} is ${state}: ${reason}`] : []),
    ...reasons.map((row) => `  ${plural(row.count, 'attempt')} ${row.outcome}: ${row.reason}`),
    ...(resumable
      ? [
          `To go on: steelyard resume ${name}${progress.invalid > 0 ? ' (--invalid also repeats the invalid attempts)' : ''}`,
        ]
      : []),
  ];
}

function minuteOf(fromNowMs: number): string {
  return `${new Date(Date.now() + fromNowMs).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
}
