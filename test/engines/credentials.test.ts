import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { LoginExpiring, readCredential } from '../../activities/engines/credentials.ts';
import { locateCli } from '../../activities/engines/install.ts';
import { SetupError } from '../../campaign/errors.ts';

const folder = mkdtempSync(join(tmpdir(), 'steelyard-login-'));
const engine = { kind: 'claude', key_env: 'INVENTED_KEY', login: false, base_url: 'https://api.openai.com' };
afterEach(() => vi.unstubAllEnvs());
afterAll(() => rmSync(folder, { recursive: true }));

test('a key is trimmed, and a missing or broken one is named but not shown', () => {
  expect(() => readCredential(engine, 0)).toThrow(/INVENTED_KEY, which is not set/);
  vi.stubEnv('INVENTED_KEY', ' abc\r\n');
  expect(readCredential(engine, 0)).toEqual({ headers: { 'x-api-key': 'abc' }, secrets: ['abc'] });
  expect(readCredential({ ...engine, login: true }, 0).headers).toEqual({ authorization: 'Bearer abc' });
  vi.stubEnv('INVENTED_KEY', 'abc\ndef');
  expect(() => readCredential(engine, 0)).toThrow(/^(?!.*abc).*INVENTED_KEY/s);
});

test('a Codex login gives its access token alone, and only while that outlasts the try', () => {
  vi.stubEnv('CODEX_HOME', folder);
  const login = { ...engine, kind: 'codex', login: true };
  expect(() => readCredential(login, 0)).toThrow(SetupError);
  const claims = JSON.stringify({ exp: Math.floor(Date.now() / 1000) + 3600 });
  const token = `e30.${Buffer.from(claims).toString('base64url')}.c2ln`;
  const saved = JSON.stringify({
    tokens: { access_token: token, refresh_token: 'once', account_id: 'account' },
  });
  writeFileSync(join(folder, 'auth.json'), saved);
  expect(readCredential(login, 60_000)).toEqual({
    headers: { authorization: `Bearer ${token}`, 'chatgpt-account-id': 'account' },
    secrets: [token],
    apiUrl: 'https://chatgpt.com/backend-api/codex',
  });
  expect(() => readCredential(login, 7_200_000)).toThrow(LoginExpiring);
  expect(readFileSync(join(folder, 'auth.json'), 'utf8')).toBe(saved);
});

test('a program on PATH is asked its version without our environment, and shown without its folder', async () => {
  vi.stubEnv('PATH', folder);
  vi.stubEnv('INVENTED_KEY', 'leak');
  const unpinned = { kind: 'codex', version: null, bin: null };
  await expect(locateCli(unpinned)).rejects.toThrow(/Expected to find codex on PATH/);
  const program = join(folder, 'codex');
  writeFileSync(program, '#!/bin/sh\necho "codex-cli 1.2.3$INVENTED_KEY"', { mode: 0o755 });
  const files = [program];
  expect(await locateCli(unpinned)).toEqual({
    command: files,
    mounts: files,
    version: '1.2.3',
    fingerprint: files,
  });
  writeFileSync(program, '#!/bin/sh\nexit 1');
  await expect(locateCli({ ...unpinned, bin: program })).rejects.toThrow(SetupError);
});
