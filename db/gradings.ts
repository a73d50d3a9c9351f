import { InputError } from '../campaign/errors.ts';
import { storeBlobs, withCampaign, type CampaignRow, type Inputs } from './campaigns.ts';
import { openBlocks } from './blocks.ts';
import { markExploratory } from './control.ts';
import { rows, type Ledger, type Sql } from './ledger.ts';
import { storeGrade, type Grade, type Recorded } from './verdicts.ts';

/** The tries that have a verdict to correct, or are waiting for a verifier that works. */
export async function gradedTries(sql: Sql, campaign: CampaignRow): Promise<string[]> {
  if (campaign.state === 'running' || (await openBlocks(sql, campaign)).length > 0) {
    throw new InputError(`${campaign.name} is still running. Wait for it, or pause it, then regrade.`);
  }
  const found = await rows<{ id: string }>(
    sql,
    `select t.id from ledger.attempts a join ledger.tries t on t.id = a.try_id
     where a.campaign_id = $1 and (a.outcome in ('solved', 'failed', 'unassessed', 'invalid') or a.outcome = 'error' and t.stage = 'recorded')
     order by a.id`,
    [campaign.id],
  );
  return found.map(({ id }) => id);
}

/** All or nothing, so that no report mixes two gradings. Says how many outcomes changed. */
export function storeGrading(
  ledger: Ledger,
  before: CampaignRow,
  inputs: Inputs,
  grades: { recorded: Recorded; grade: Grade }[],
): Promise<number> {
  return withCampaign(ledger, before.name, async (sql, campaign) => {
    if (campaign.grading !== before.grading || (await gradedTries(sql, campaign)).length !== grades.length) {
      throw new InputError(`${campaign.name} changed while it was being regraded. Run regrade again.`);
    }
    const grading = campaign.grading + 1;
    await storeBlobs(sql, campaign.id, inputs.blobs);
    await sql.query('update ledger.campaigns set grading = $2, frozen = $3 where id = $1', [
      campaign.id,
      grading,
      JSON.stringify(inputs.frozen),
    ]);
    let changed = 0;
    for (const { recorded, grade } of grades) {
      const { outcome, reason } = await storeGrade(sql, recorded, grading, grade);
      const [was] = await rows<{ outcome: string }>(
        sql,
        `update ledger.attempts a set outcome = $2, reason = $3 from ledger.tries t, ledger.attempts old
         where t.id = $1 and a.id = t.attempt_id and old.id = a.id returning old.outcome`,
        [recorded.try_id, outcome, reason],
      );
      if (was?.outcome !== outcome) changed++;
    }
    if (changed > 0) await markExploratory(sql, campaign, 'the checks were changed after the run');
    return changed;
  });
}
