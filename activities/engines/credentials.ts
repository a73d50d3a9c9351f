import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { codeOf, KEY_ADVICE, SetupError } from '../../campaign/errors.ts';
import type { MeteredEngine } from '../../campaign/frozen.ts';
import { countOf, objectOf, parseObject, stringOf } from './json.ts';
import { CLIS } from './table.ts';

/** What the meter adds to each request. It never enters the sandbox. */
export interface Credential {
  headers: Record<string, string>;
  /** To redact. */
  secrets: string[];
  /** Takes the place of the base URL and `/v1`, where a subscription has a backend of its own. */
  apiUrl?: string;
}

/** The user's login would run out during a try. The campaign can go on once they have renewed it. */
export class LoginExpiring extends Error {
  override name = 'LoginExpiring';
}

export function readCredential(engine: MeteredEngine, validForMs: number): Credential {
  if (engine.login && engine.kind === 'codex') return readCodexLogin(engine.base_url, validForMs);
  const name = engine.key_env;
  const what = engine.login ? 'the token from `claude setup-token`' : 'an API key';
  const key = process.env[name]?.trim();
  if (!key) {
    throw new SetupError(
      `Expected ${what} in ${name}, which is not set in the worker's environment. ${KEY_ADVICE}`,
    );
  }
  if (/[^\x21-\x7e]/.test(key)) {
    throw new SetupError(
      `Expected ${what} in ${name}, and it holds a space or a character that no key has. Copy it again.`,
    );
  }
  return { headers: CLIS[engine.kind].wire.keyHeaders(key, engine.login), secrets: [key] };
}

/** A refresh token works once, so using it would sign the user's own Codex out. Only the access token is taken. */
function readCodexLogin(baseUrl: string, validForMs: number): Credential {
  const file = join(process.env.CODEX_HOME || join(homedir(), '.codex'), 'auth.json');
  const advice =
    'Run `codex login` with cli_auth_credentials_store = "file", or use key_env in place of login.';
  let text: string;
  try {
    text = readFileSync(file, 'utf8');
  } catch (error) {
    throw new SetupError(
      `Expected a Codex login in ${file}, which can't be read (${codeOf(error)}). ${advice}`,
    );
  }
  const tokens = objectOf(parseObject(text.trim())?.tokens);
  const token = stringOf(tokens.access_token);
  if (!token)
    throw new SetupError(`Expected a ChatGPT login in ${file}, and it has no access token. ${advice}`);
  const claims = parseObject(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString()) ?? {};
  const expires = countOf(claims.exp);
  if (expires !== null && expires * 1000 < Date.now() + validForMs) {
    throw new LoginExpiring(
      `The Codex login in ${file} runs out at ${new Date(expires * 1000).toISOString()}, ` +
        'before a try could end. Run `codex login`, then resume.',
    );
  }
  const account =
    stringOf(tokens.account_id) ??
    stringOf(objectOf(claims['https://api.openai.com/auth']).chatgpt_account_id);
  const base = baseUrl.replace(/\/+$/, '');
  return {
    headers: { authorization: `Bearer ${token}`, ...(account && { 'chatgpt-account-id': account }) },
    secrets: [token],
    apiUrl: `${base === 'https://api.openai.com' ? 'https://chatgpt.com' : base}/backend-api/codex`,
  };
}
