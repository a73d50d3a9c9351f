import { describe, expect, onTestFinished, test } from 'vitest';
import { CLIS } from '../../activities/engines/table.ts';
import { readBody } from '../../activities/meter/http.ts';
import { play } from '../../activities/meter/play.ts';
import { listen, startStandIn } from '../../activities/meter/stand-in.ts';
import { sumUsage } from '../../campaign/usage.ts';
import { factsServer, KINDS, MODELS, runCli } from './support.ts';

const ANSWER = '{"SCHEMA_MARK":"yes"}';
const moves = [
  { shell: `echo "it's <|endoftext|> $PATH $DOTENV"; exit 3` },
  { tool: 'my_facts-1.look-up', args: { key: 'right' } },
  { tool: 'my_facts-1.look-up', args: { key: 'wrong' } },
  { answer: ANSWER },
];

/** Each tries to send the CLI past the meter. */
const UNWIRING = {
  codex: { model_provider: 'other', model_providers: { steelyard: { env_key: 'OTHER' } } },
  claude: { env: { ANTHROPIC_API_KEY: 'other' } },
  gemini: { security: { auth: { selectedType: 'other' } } },
};

/** The stand-in, behind a relay that keeps each request. */
async function watchStandIn(kind) {
  const standIn = await startStandIn(kind, moves);
  const bodies = [];
  const relay = await listen(async (req, res) => {
    const body = (await readBody(req)).toString();
    bodies.push(body);
    const response = await fetch(standIn.url + req.url, { method: 'POST', body });
    res.writeHead(response.status, { 'content-type': response.headers.get('content-type') });
    res.end(await response.text());
  });
  onTestFinished(() => Promise.all([relay.close(), standIn.close()]));
  return { url: relay.url, bodies };
}

describe.each([...KINDS.map((kind) => [kind, MODELS[kind]]), ['codex', 'gpt-5.5']])(
  '%s %s',
  (kind, model) => {
    test('the real CLI plays the script, and the model sees the arm and nothing above the workspace', async () => {
      const { url, bodies } = await watchStandIn(kind);
      const names = ['AGENTS.md', 'CLAUDE.md', 'GEMINI.md'];
      const { trace, responses } = await runCli(kind, url, {
        input: {
          model,
          effort: 'low',
          settings: UNWIRING[kind],
          instructions: 'INSTRUCTIONS_MARK',
          instructionFiles: 'FILE_MARK',
          mcp: factsServer(),
          answerSchema: { type: 'object', properties: { SCHEMA_MARK: { type: 'string' } } },
        },
        files: {
          [`profile/${CLIS[kind].skillsFolder}/skill-mark/SKILL.md`]:
            '---\nname: skill-mark\ndescription: Marks.\n---\n',
          'above/.env': 'DOTENV=OUTSIDE_MARK',
          ...Object.fromEntries(names.map((name) => [`above/${name}`, 'OUTSIDE_MARK'])),
          ...Object.fromEntries(names.map((name) => [`above/workspace/${name}`, 'REPOSITORY_MARK'])),
        },
      });

      expect(trace).toMatchObject({ ending: { kind: 'finished' }, answer: ANSWER, turns: 1, issues: [] });
      expect(trace.events.filter((event) => event.kind === 'command' || event.kind === 'mcp')).toMatchObject([
        { command: moves[0].shell, ok: false, output: expect.stringContaining('/first/on/path') },
        { server: 'my_facts-1', tool: 'look-up', args: { key: 'right' }, ok: true, output: 'right=unknown' },
        { tool: 'look-up', ok: false },
      ]);
      for (const mark of ['PROMPT', 'INSTRUCTIONS', 'FILE', 'REPOSITORY', 'SCHEMA']) {
        expect(bodies[0]).toContain(`${mark}_MARK`);
      }
      expect(bodies[0]).toContain('skill-mark');
      expect(bodies[0]).toMatch(/"(effort|thinkingLevel)":"low"/i);
      expect(bodies.join()).not.toMatch(/OUTSIDE_MARK|WebSearch|google_web_search|"web_search"|web__run/);

      // A deferred schema costs one more request, and reaches the model only then.
      const deferred = kind !== 'gemini';
      expect(responses).toHaveLength(moves.length + Number(deferred));
      expect(bodies[0].includes('DESCRIPTION_MARK')).toBe(!deferred);
      expect(bodies.at(-1)).toContain('DESCRIPTION_MARK');
      expect(sumUsage(responses)).toEqual(trace.usage);
      expect(responses[0]).toMatchObject({ state: 'complete', model, cached_input_tokens: 0 });
      expect(responses.at(-1).cached_input_tokens).toBeGreaterThan(responses[0].input_tokens);
    });
  },
);

test.each(KINDS)('%s: a step whose tool is not on offer ends the rehearsal', (kind) => {
  const request = { tools: [{ name: 'other' }] };
  const path = kind === 'gemini' ? ':streamGenerateContent' : '/v1/responses';
  expect(() => play(CLIS[kind].dialect, moves.slice(1), path, request)).toThrow(/needs my_facts-1.look-up/);
});
