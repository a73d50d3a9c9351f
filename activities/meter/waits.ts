/** Time spent waiting out the provider, which isn't the agent's. */
export interface Waits {
  /** The provider failed, and may have said for how long. */
  begin(retryAfterMs: number | null): void;
  /** A request is going out again. */
  end(): void;
  /** How long a request must still be held. */
  holdMs(): number;
  totalMs(): number;
}

/** No CLI backs off for longer. One that hasn't retried by then has moved on, on its own time. */
const MAX_BACKOFF_MS = 60_000;

export function createWaits(): Waits {
  let waitedMs = 0;
  let since: number | null = null;
  let notBefore = 0;
  const openMs = (): number =>
    since === null ? 0 : Math.min(performance.now(), notBefore + MAX_BACKOFF_MS) - since;
  const end = (): void => {
    waitedMs += openMs();
    since = null;
  };
  return {
    begin(retryAfterMs) {
      end();
      since = performance.now();
      notBefore = Math.max(notBefore, since + (retryAfterMs ?? 0));
    },
    end,
    holdMs: () => Math.max(0, notBefore - performance.now()),
    totalMs: () => Math.round(waitedMs + openMs()),
  };
}
