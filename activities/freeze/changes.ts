import { isDeepStrictEqual } from 'node:util';
import type { FileEntry, Frozen } from '../../campaign/frozen.ts';
import { evenShare, paidAttempts } from '../../campaign/spec-budget.ts';
import { isHolder, shown } from '../../campaign/spec-place.ts';
import { readBlob, type ReadBlobs } from '../host/files.ts';
import { modelsOf, priceInLibrary } from './prices.ts';

const FOLDERS = /^(arms\/[^/]+\/(skills|files)|tasks\/[^/]+\/(overlay|verify\/files|answer\/script\/files))$/;
const FILES_SHOWN = 20;
const VALUE_LENGTH = 60;

interface Difference {
  path: string[];
  before: unknown;
  after: unknown;
}

/**
 * What makes `after` another experiment than `before`, a line each, by the keys of the campaign file.
 * `read` must have the blobs of both.
 */
export async function describeChanges(before: Frozen, after: Frozen, read: ReadBlobs): Promise<string[]> {
  const lines: string[] = [];
  for (const list of ['engines', 'arms', 'tasks'] as const) {
    const [was, is] = [before, after].map((frozen) => frozen[list].map(({ name }) => name));
    if (!isDeepStrictEqual(was, is) && isDeepStrictEqual(was!.toSorted(), is!.toSorted())) {
      lines.push(`${list}: the order changed`);
    }
  }
  const found = [
    ...differences(experimentOf(before), experimentOf(after), []),
    ...(await moneyChanges(before, after)),
  ];
  for (const difference of found) {
    const isFolder = FOLDERS.test(difference.path.join('/')) && difference.before && difference.after;
    lines.push(...(isFolder ? await folderChanges(difference, read) : [describe(difference)]));
  }
  return lines;
}

/** Without what may differ from one run of a campaign to the next. */
function experimentOf(frozen: Frozen): object {
  const byName = (list: { name: string }[]): object =>
    Object.fromEntries(list.map((item) => [item.name, item]));
  return {
    ...frozen,
    engines: byName(frozen.engines),
    arms: byName(frozen.arms),
    tasks: byName(frozen.tasks),
    sandbox: { ...frozen.sandbox, hide: null },
    budget: null,
    per_attempt: null,
    prices: null,
    concurrency: null,
  };
}

/** A cap or a price counts only where the file sets it. */
async function moneyChanges(before: Frozen, after: Frozen): Promise<Difference[]> {
  const share = evenShare(after.budget, paidAttempts(after));
  const found = (['usd', 'tokens'] as const)
    .filter((unit) => after.per_attempt[unit] !== share[unit])
    .flatMap((unit) =>
      differences(before.per_attempt[unit], after.per_attempt[unit], ['budget', 'per_attempt', unit]),
    );
  const kinds = modelsOf(after);
  for (const [model, price] of Object.entries(after.prices)) {
    const changed = differences(before.prices[model], price, ['prices', model]);
    if (changed.length === 0 || isDeepStrictEqual(price, await priceInLibrary(kinds.get(model), model)))
      continue;
    found.push(...changed.filter(({ path }) => path[2] !== 'tiers'));
  }
  return found;
}

function differences(before: unknown, after: unknown, path: string[]): Difference[] {
  // The ledger's JSON has no undefined and no -0.
  if ((before ?? null) === (after ?? null)) return [];
  const comparable = isHolder(before) && isHolder(after) && Array.isArray(before) === Array.isArray(after);
  if (!comparable || (Array.isArray(before) && before.length !== after.length))
    return [{ path, before, after }];
  const keys = new Set([...Object.keys(after), ...Object.keys(before)]);
  return [...keys].flatMap((key) => differences(before[key], after[key], [...path, key]));
}

function describe({ path, before, after }: Difference): string {
  const key = keyOf(path);
  if ((before ?? null) === null) return `${key}: added`;
  if ((after ?? null) === null) return `${key}: removed`;
  const unit = /_(ms|bytes)$/.exec(path.at(-1)!)?.[1];
  const [was, is] = [before, after].map((value) => JSON.stringify(value) + (unit ? ` ${unit}` : ''));
  return Math.max(was!.length, is!.length) > VALUE_LENGTH
    ? `${key}: changed`
    : `${key}: was ${was}, is now ${is}`;
}

/** The key as the campaign file spells it. */
function keyOf(path: string[]): string {
  return path
    .join('.')
    .replace(/\.answer\.script\./, '.answer.')
    .replace(/\.(time|after|every)_ms\b|^limits\.(memory|output|patch)_bytes$/, (key) =>
      key.replace(/_\w+$/, ''),
    )
    .replace(/^sandbox\.kind$/, 'sandbox');
}

async function folderChanges({ path, before, after }: Difference, read: ReadBlobs): Promise<string[]> {
  const entriesOf = async (digest: unknown): Promise<Record<string, string>> => {
    const entries = JSON.parse((await readBlob(read, digest as string)).toString()) as FileEntry[];
    return Object.fromEntries(entries.map((entry) => [entry.path, JSON.stringify(entry)]));
  };
  const files = differences(await entriesOf(before), await entriesOf(after), []).map((file) => {
    const change = !file.before ? 'added' : !file.after ? 'removed' : 'changed';
    return `${shown(file.path[0])} ${change}`;
  });
  const more = files.length > FILES_SHOWN ? [`and ${files.length - FILES_SHOWN} more files`] : [];
  return [...files.slice(0, FILES_SHOWN), ...more].map((line) => `${keyOf(path)}: ${line}`);
}
