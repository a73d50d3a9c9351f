/** Errors in each provider's shape, written for these tests. */
const openai = (status, code, message) => ({ status, body: { error: { message, type: code, code } } });
const anthropic = (status, type, message) => ({ status, body: { type: 'error', error: { type, message } } });
const google = (code, status, message, details = []) => ({
  status: code,
  body: { error: { code, message, status, details } },
});

const GOOGLE_QUOTA = 'You exceeded your current quota, please check your plan and billing details.';
const violation = (quotaId) => ({
  '@type': 'type.googleapis.com/google.rpc.QuotaFailure',
  violations: [{ quotaId }],
});

const REFUSALS = {
  codex: () => ({
    401: openai(401, 'invalid_api_key', 'Incorrect API key provided.'),
    429: openai(429, 'rate_limit_exceeded', 'Rate limit reached on tokens per min.'),
    quota: openai(429, 'insufficient_quota', 'You exceeded your current quota.'),
    500: openai(500, 'server_error', 'The server had an error.'),
    context: openai(400, 'context_length_exceeded', 'Your input exceeds the context window of this model.'),
  }),
  claude: () => ({
    401: anthropic(401, 'authentication_error', 'invalid x-api-key'),
    429: anthropic(429, 'rate_limit_error', 'This request would exceed your rate limit.'),
    quota: anthropic(400, 'invalid_request_error', 'Your credit balance is too low to access the API.'),
    500: anthropic(500, 'api_error', 'Internal server error'),
    context: anthropic(400, 'invalid_request_error', 'prompt is too long: 1300000 tokens > 1000000 maximum'),
  }),
  gemini: (seconds) => ({
    401: google(401, 'UNAUTHENTICATED', 'Request had invalid authentication credentials.'),
    429: google(429, 'RESOURCE_EXHAUSTED', `${GOOGLE_QUOTA} Please retry in ${seconds}s.`, [
      violation('InputTokensPerModelPerMinute'),
      { '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: `${seconds}s` },
    ]),
    quota: google(429, 'RESOURCE_EXHAUSTED', GOOGLE_QUOTA, [violation('RequestsPerDayPerProjectPerModel')]),
    500: google(500, 'INTERNAL', 'An internal error has occurred.'),
    context: google(
      400,
      'INVALID_ARGUMENT',
      'The input token count (1300000) exceeds the maximum number of tokens allowed (1048576).',
    ),
  }),
};

export function refusalOf(kind, fault, retryAfterS) {
  const refusal = REFUSALS[kind](retryAfterS)[fault];
  return refusal && { ...refusal, headers: fault === '429' ? { 'retry-after': String(retryAfterS) } : {} };
}

export const STREAM_ERRORS = {
  codex: { type: 'response.failed', response: openai(500, 'server_error', 'The server had an error.').body },
  claude: anthropic(529, 'overloaded_error', 'Overloaded').body,
  gemini: google(503, 'UNAVAILABLE', 'The model is overloaded.').body,
};
