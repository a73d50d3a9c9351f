/** What a model that follows a script says next. Call ids carry its place, so a request sent again gets the same reply. */
import type { Move } from '../../campaign/script.ts';
import type { Call, Dialect, Reply } from '../engines/engine.ts';
import type { Json } from '../engines/json.ts';

/** `find`: the move's tool has been searched for. `run`: it has been called. */
const PLACE = /steelyard_(\d+)_(find|run)_/g;

/** Throws where the CLI doesn't offer what the next move needs. */
export function play(dialect: Dialect, moves: Move[], path: string, request: Json): Reply['says'] {
  const history = JSON.stringify(dialect.parts(request));
  const [place, number, phase] = [...history.matchAll(PLACE)].at(-1) ?? [];
  // As a summary, this carries the place through a compaction.
  if (!dialect.isTurn(path, request)) return { text: JSON.stringify({ note: `Carry on. ${place ?? ''}` }) };

  const say = (index: number, step: string, call: Call): Reply['says'] => ({
    call,
    id: `steelyard_${index}_${step}_${dialect.parts(request).length}`,
  });
  const poll = phase === 'run' && dialect.poll(request);
  if (poll) return say(Number(number), 'run', poll);

  const index = Number(number ?? 0) + (phase === 'run' ? 1 : 0);
  const move = moves[index];
  if (!move) return { text: moves.findLast((each) => 'answer' in each)?.answer ?? 'Done.' };
  if ('answer' in move) {
    const call = dialect.answer(request, move.answer);
    return call ? say(index, 'run', call) : { text: move.answer };
  }
  if ('shell' in move) return say(index, 'run', dialect.shell(request, move.shell) ?? missing('a shell'));
  const [server = '', ...rest] = move.tool.split('.');
  const tool = rest.join('.');
  const call = dialect.mcp(request, server, tool, move.args);
  if (call) return say(index, 'run', call);
  return say(
    index,
    'find',
    (phase !== 'find' && dialect.discover(request, server, tool)) || missing(move.tool),
  );
}

function missing(tool: string): never {
  throw new Error(
    `The script needs ${tool}, which the CLI doesn't offer. Check the arm's servers and tools.`,
  );
}
