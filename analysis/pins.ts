import { distinct, isScored, type EngineRuns } from './layout.ts';
import type { EnginePins, Report } from './report-schema.ts';
import type { Results } from './results.ts';

export function pinsOf({ campaign, attempts }: Results, engines: EngineRuns[]): Report['pins'] {
  const corpora = (campaign.frozen?.tasks ?? []).map(({ corpus }) => ({
    repo: publicAddress(corpus.repo),
    sha: corpus.sha,
  }));
  return {
    steelyard_version: campaign.steelyard_version,
    corpora: [...new Map(corpora.map((corpus) => [`${corpus.sha} ${corpus.repo}`, corpus])).values()],
    sandbox: campaign.frozen?.sandbox.kind ?? null,
    hosts: distinct(attempts.map((attempt) => attempt.host)).length,
    engines: engines.map(enginePins),
    source: campaign.source ?? null,
  };
}

/** A remote repository's address without its login or query. A local one has none to give. */
function publicAddress(repo: string): string | null {
  const url = URL.canParse(repo) ? new URL(repo) : null;
  if (url?.host) return `${url.protocol}//${url.host}${url.pathname}`;
  return /^[^/@]+@([^/:]+:.+)$/.exec(repo)?.[1] ?? null;
}

function enginePins({ name, spec, headline, arms }: EngineRuns): EnginePins {
  const runs = [...arms.values()].map((arm) => ({ arm, scored: arm.attempts.filter(isScored) }));
  return {
    engine: name,
    kind: spec?.kind ?? null,
    headline,
    estimated: headline === 'context_tokens',
    tokenizer: spec?.kind === 'script' ? spec.tokenizer : null,
    cli_versions: distinct(runs.flatMap(({ scored }) => scored.map((attempt) => attempt.cli_version))),
    arms: runs.map(({ arm, scored }) => ({
      arm: arm.name,
      model: arm.model,
      effort: arm.effort,
      answered_by: distinct(scored.map((attempt) => attempt.model)),
      fingerprints: distinct(scored.map((attempt) => attempt.fingerprint)),
    })),
  };
}
