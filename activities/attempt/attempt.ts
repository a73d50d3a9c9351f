/** The life of an attempt. Any step can be cut off and repeated, and none launches a try twice. */
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { OpenBlock } from '../../campaign/control.ts';
import { SetupError } from '../../campaign/errors.ts';
import type { Frozen } from '../../campaign/frozen.ts';
import { frozenOf, getCampaign } from '../../db/campaigns.ts';
import {
  claimedBy,
  claimTry,
  isCalledOff,
  recordedAmong,
  takeTurn,
  type BlockRef,
  type Turn,
} from '../../db/claims.ts';
import { pinFingerprints } from '../../db/hosts.ts';
import { recordTry } from '../../db/tries.ts';
import { judgeTry, readRecorded } from '../../db/verdicts.ts';
import type { Host } from '../host/site.ts';
import { awaitRunner, callOff, launch, wasLaunched } from '../runner/launch.ts';
import { assertFree, spoolAt, type Spool } from '../runner/spool.ts';
import { cpuList } from '../sandbox/family.ts';
import { gradeRecorded } from '../verify/grade.ts';
import { removeTree } from '../workspace/remove.ts';
import {
  findWorkspace,
  leaseWorkspace,
  releaseWorkspacesExcept,
  type Workspace,
} from '../workspace/slots.ts';
import { readJob } from './collect.ts';
import { drifted } from './fingerprint.ts';
import { pacer } from './pace.ts';
import { choose, prepare, type Choice, type Prepared } from './prepare.ts';
import { driftReason, recordOf, type Finished } from './record.ts';
import { snapshotOf } from './snapshot.ts';

/** Room for a profile, a transcript and the ledger's rows. */
const LEAST_FREE_BYTES = 32 * 2 ** 20;
const busyLanes = new Set<number>();
const inTurn = pacer();

/** Takes the block's next attempt to its outcome, from wherever the ledger has it. */
export async function runAttempt(host: Host, ref: BlockRef): Promise<OpenBlock[]> {
  const { ledger } = host;
  const turn = await takeTurn(ledger, ref, host.id);
  if (!turn) return [];
  const { frozen, campaign } = turn;
  const choice = choose(frozen, turn);
  const notYet = [{ id: ref.block, host: host.id }];

  let tryId = turn.try_id;
  let exited: Promise<unknown> | null = null;
  if (tryId === null && campaign.back_off_ms > 0) return sleep(Math.min(campaign.back_off_ms, 2000), notYet);
  if (tryId === null || (turn.stage === 'claimed' && !wasLaunched(spoolOf(host, tryId)))) {
    const prepared = await prepareSoundly(host, turn, choice);
    tryId ??= await claimTry(ledger, turn, host.id);
    if (tryId === null) return notYet;
    const { folder } = await leaseWorkspace(host.home, prepared.snapshot, tryId);
    if (turn.try_id !== null && (await isCalledOff(ledger, tryId))) callOff(spoolOf(host, tryId));
    exited = start(host, tryId, folder, prepared);
  }

  const [id, spool] = [tryId, spoolOf(host, tryId)];
  const isRecorded = turn.stage === 'recorded';
  if (!isRecorded) {
    await awaitRunner(spool, exited, () => isCalledOff(ledger, id));
    if (!wasLaunched(spool)) throw new Error(`The runner ended before it began; see ${spool.crash}`);
  }

  return inTurn(async () => {
    const workspace = await workspaceOf(host, frozen, choice, id);
    if (!isRecorded) await record(host, campaign.name, id, { frozen, choice, spool, workspace });
    const recorded = await readRecorded(ledger, id);
    // Side by side, and both to their end: a repeat must not find either still at work.
    const work = [gradeRecorded(host, frozen, recorded), clear(spool, workspace)] as const;
    await Promise.allSettled(work);
    const [grade] = await Promise.all(work);
    return judgeTry(ledger, ref, host.id, recorded, grade);
  });
}

/** Refuses to spend on a full disk, or on a runtime that isn't the one that the campaign began with. */
async function prepareSoundly(host: Host, { campaign, frozen }: Turn, choice: Choice): Promise<Prepared> {
  assertFree(host.home, LEAST_FREE_BYTES);
  const prepared = await prepare(host, frozen, choice);
  const { fingerprints } = prepared.job;
  if (Object.keys(fingerprints).length === 0) return prepared;
  const changed = drifted(
    await pinFingerprints(host.ledger, campaign.id, host.id, fingerprints),
    fingerprints,
  );
  if (changed.length > 0) throw new SetupError(driftReason(changed));
  return prepared;
}

function start(host: Host, id: string, workspace: string, { job, secrets }: Prepared): Promise<unknown> {
  let lane = 0;
  while (busyLanes.has(lane)) lane++;
  const cpus = job.limits.cpus === null ? null : cpuList(job.limits.cpus, lane);
  const exited = launch(spoolOf(host, id), { ...job, id, workspace, cpus }, secrets);
  busyLanes.add(lane);
  return exited.finally(() => busyLanes.delete(lane));
}

async function workspaceOf(
  host: Host,
  frozen: Frozen,
  { task }: Choice,
  tryId: string,
): Promise<Workspace | null> {
  return findWorkspace(host.home, await snapshotOf(host, frozen, task), tryId);
}

async function record(host: Host, name: string, id: string, finished: Omit<Finished, 'job'>): Promise<void> {
  const { frozen, choice, spool } = finished;
  const job = readJob(spool) ?? {
    ...(await prepare(host, frozen, choice)).job,
    id,
    workspace: '',
    cpus: null,
  };
  await recordTry(host.ledger, name, id, await recordOf({ ...finished, job }));
}

/** Only once the evidence is in the ledger. */
async function clear(spool: Spool, workspace: Workspace | null): Promise<void> {
  await Promise.all([workspace?.release(), removeTree(spool.folder)]);
}

function spoolOf({ home }: Host, tryId: string): Spool {
  return spoolAt(join(home, 'tries', tryId));
}

/** Before a worker takes work: removes what the last one left of tries that are already in the ledger. */
export async function sweep(host: Host): Promise<void> {
  const root = join(host.home, 'tries');
  const spooled = existsSync(root) ? readdirSync(root) : [];
  // A spool that this ledger doesn't know may be another ledger's, and all that shows that its try was paid for.
  const done = new Set(await recordedAmong(host.ledger, spooled));
  for (const id of done) await removeTree(spoolOf(host, id).folder);
  await releaseWorkspacesExcept(host.home, new Set(spooled.filter((id) => !done.has(id))));
}

/** Keeps, as spend, what was given up while this host was away. `isBusy` says that a block's activity has it. */
export async function recordAbandoned(host: Host, isBusy: (ref: BlockRef) => boolean): Promise<void> {
  for (const late of await claimedBy(host.ledger, host.id)) {
    const spool = spoolOf(host, late.try_id);
    if (!late.abandoned || isBusy(late) || !wasLaunched(spool)) continue;
    await awaitRunner(spool, null, async () => true);
    const frozen = await frozenOf(host.ledger, await getCampaign(host.ledger, late.campaign));
    const choice = choose(frozen, late);
    const workspace = await workspaceOf(host, frozen, choice, late.try_id);
    await record(host, late.campaign, late.try_id, { frozen, choice, spool, workspace });
    await clear(spool, workspace);
  }
}
