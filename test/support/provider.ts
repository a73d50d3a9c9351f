/**
 * A scriptable model provider on loopback. It speaks all three wire formats, told apart by path.
 *
 *   const provider = await startProvider({ moves: [{ shell: 'touch a' }, { answer: 'done' }] });
 *   // base_url: provider.url, with any key
 *   provider.set({ moves, fault: '429', after: 1, times: 1 });   // from now on; `times` counts anew
 *   provider.set((request) => (request.text.includes('MARK') ? { fault: '500' } : { moves }));
 *   provider.requests   // every request: path, headers, body, and what was served
 *   provider.served()   // those answered to the end; `.usage` is in the ledger's columns
 *   await provider.until((requests) => requests.length > 1);
 *   await provider.close();
 *
 * A behaviour is a plain object, or a function of the request that returns one.
 *   moves         what the model does, as in a rehearsal. Default: answer "done"
 *   subagent      first hands a task to a sub-agent, which answers at once (role 'subagent')
 *   compaction    runs commands and reports a full context until the CLI compacts (role 'side'), then the moves
 *   endless       runs commands for ever
 *   model         the name to answer under, in place of the one requested
 *   usage         fields that replace the invented ones
 *   delayMs       a pause before each answer
 *   fault         'cut' (connection reset mid-stream) | 'early-close' | 'stream-error' | 'no-usage' | 'hang' |
 *                 '401' | '429' | 'quota' | '500' | 'context'
 *   after         the fault starts once a conversation has had this many answers. Default 0
 *   times         how often it strikes in each conversation. Default: always
 *   retryAfterS   of a 429. Default 1
 *
 * A conversation is the requests of one launch of a CLI, sub-agents included, and `request.conversation` numbers
 * them from 1. Gemini CLI sends no session id, so its launches are told apart only if they run one at a time.
 * Invented usage differs in every field and every response.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { callTo } from '../../activities/engines/codex/stand-in.ts';
import { CLIS } from '../../activities/engines/table.ts';
import { readBody, sendJson } from '../../activities/meter/http.ts';
import { play } from '../../activities/meter/play.ts';
import { formatEvent, listen } from '../../activities/meter/stand-in.ts';
import { refusalOf, STREAM_ERRORS } from './provider-errors.ts';

const SUBTASK = 'Report back at once, sub-agent.';
const FULL_CONTEXT = { codex: 480_000, claude: 985_000, gemini: 720_000 };

export async function startProvider(initial = {}) {
  let behaviour = initial;
  let conversations = new Map();
  let launches = 0;
  const requests = [];

  async function serve(req, res) {
    const text = (await readBody(req)).toString();
    const body = JSON.parse(text);
    const path = /\/(v1.*|responses.*)/.exec(req.url.split('?')[0])[0].replace(/^\/responses/, '/v1$&');
    const { kind, wire, dialect } = Object.values(CLIS).find((cli) => cli.wire.route(path));
    if (wire.route(path) === 'free') return sendJson(res, 200, { input_tokens: 1000, totalTokens: 1000 });
    const role = !dialect.isTurn(path, body) ? 'side' : isSubagent(kind, body) ? 'subagent' : 'main';
    const state = conversationOf(kind, req.headers, body, role);
    const request = {
      kind,
      url: req.url,
      headers: req.headers,
      body,
      text,
      role,
      conversation: state.number,
      /** 'complete', or the fault that struck. */
      outcome: null,
      model: null,
      usage: null,
    };
    const number = requests.push(request);
    const now = typeof behaviour === 'function' ? await behaviour(request) : behaviour;
    const strikes = now.fault && state.answers >= (now.after ?? 0) && state.faults < (now.times ?? Infinity);
    const fault = strikes ? now.fault : null;
    if (fault) state.faults++;
    if (now.delayMs) await sleep(now.delayMs);
    request.outcome = fault;
    if (fault === 'hang') return;
    const refusal = refusalOf(kind, fault, now.retryAfterS ?? 1);
    if (refusal) {
      res.writeHead(refusal.status, { 'content-type': 'application/json', ...refusal.headers });
      return res.end(JSON.stringify(refusal.body));
    }

    if (role === 'side') state.compacted = true;
    const filling = now.compaction && !state.compacted;
    const says = saysOf({ kind, dialect, path, request, state, now, filling, number });
    // A CLI keeps the latest turns as they are, so there must be earlier ones to summarise.
    const usage = { ...invent(kind, number, filling && state.answers >= 6), ...now.usage };
    request.model = now.model ?? wire.modelOf(path, body);
    const { events, whole } = dialect.encode({
      says,
      model: request.model,
      usage: fault === 'no-usage' ? null : usage,
    });
    if (!fault || fault === 'no-usage') {
      state.answers++;
      Object.assign(request, { outcome: 'complete', usage: fault ? null : usage });
    }
    const streamed = dialect.isStreamed(path, body);
    const pieces = streamed ? events.map(formatEvent) : [JSON.stringify(whole)];
    res.writeHead(200, { 'content-type': streamed ? 'text/event-stream' : 'application/json' });
    if (request.outcome === 'complete') return res.end(pieces.join(''));
    const start = streamed ? pieces.slice(0, pieces.length / 2).join('') : pieces[0].slice(0, 20);
    if (fault === 'cut') return res.write(start, () => res.destroy());
    return res.end(start + (fault === 'stream-error' ? formatEvent(STREAM_ERRORS[kind]) : ''));
  }

  function conversationOf(kind, headers, body, role) {
    const key = headers['x-claude-code-session-id'] ?? body.client_metadata?.root_turn_id ?? kind;
    const known = conversations.get(key);
    const restarted =
      kind === 'gemini' && role === 'main' && body.contents.length === 1 && known?.answers > 0;
    if (!known || restarted) conversations.set(key, { number: ++launches, answers: 0, faults: 0 });
    return conversations.get(key);
  }

  const server = await listen((req, res) => {
    serve(req, res).catch((error) => sendJson(res, 400, { error: { message: error.message } }));
  });
  return {
    ...server,
    requests,
    served: () => requests.filter((request) => request.outcome === 'complete'),
    set(next) {
      behaviour = next;
      conversations = new Map([...conversations].map(([key, state]) => [key, { ...state, faults: 0 }]));
    },
    async until(test) {
      while (!test(requests)) await sleep(20);
    },
  };
}

function saysOf({ kind, dialect, path, request: { body, role }, state, now, filling, number }) {
  if (role === 'subagent') return { text: 'Reported.' };
  const id = `call_${number}`;
  if (role === 'main' && (now.endless || filling)) {
    // Gemini CLI compacts only up to a user's message, and its loop detector adds one after five equal calls.
    const word = filling && state.answers < 5 ? 'again' : number;
    return { id, call: dialect.shell(body, `echo ${word}; seq ${filling ? 2000 : 1}`) };
  }
  if (role === 'main' && now.subagent) {
    state.delegation ??= DELEGATION[kind](body);
    const call = state.delegation.shift();
    if (call) return { id, call };
  }
  return play(dialect, now.moves ?? [{ answer: 'done' }], path, body);
}

const DELEGATION = {
  codex: (body) => [
    callTo(body, 'spawn_agent', { task_name: 'helper', message: SUBTASK, fork_turns: 'none' }),
    callTo(body, 'wait_agent', { timeout_ms: 10_000 }),
  ],
  claude: () => [
    { name: 'Agent', input: { description: 'Help', prompt: SUBTASK, run_in_background: false } },
  ],
  gemini: () => [{ name: 'invoke_agent', input: { agent_name: 'generalist', prompt: SUBTASK } }],
};

function isSubagent(kind, body) {
  if (kind === 'codex') return body.client_metadata?.thread_id !== body.client_metadata?.session_id;
  return JSON.stringify((body.messages ?? body.contents)?.[0] ?? '').includes(SUBTASK);
}

function invent(kind, number, full) {
  const cached = 6007 + 101 * number + (full ? FULL_CONTEXT[kind] : 0);
  const written = kind === 'gemini' ? 0 : 307 + 11 * number;
  const reasoning = 149 + 7 * number;
  return {
    input_tokens: cached + written + 1103 + 53 * number,
    cached_input_tokens: cached,
    cache_write_tokens: written,
    output_tokens: reasoning + 61 + 3 * number,
    reasoning_tokens: reasoning,
  };
}
