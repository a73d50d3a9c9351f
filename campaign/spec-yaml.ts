import { isAlias, isMap, isScalar, LineCounter, parseDocument, visit } from 'yaml';
import type { Alias, Document, ErrorCode, Node, Scalar, YAMLMap, YAMLSeq } from 'yaml';
import { MOST_CHARACTERS, MOST_DEPTH, MOST_VALUES } from './spec-limits.ts';
import { isHolder, Place, refuseMistakes, shown } from './spec-place.ts';
import type { Mistake, Source, Spot } from './spec-place.ts';

const TOO_DEEP = `expected at most ${MOST_DEPTH} levels of nesting, got more. Flatten it, and see that no alias contains itself.`;
const ADVICE: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: 'Indent with spaces.',
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation, and put text that holds ": " in quotes.',
  BAD_DQ_ESCAPE: 'Put text that holds a backslash in single quotes.',
  TAG_RESOLVE_FAILED: 'Put text that starts with "!" in quotes.',
};

/** What comes along when a file is pasted from a page or a chat. */
const PASTED: [RegExp, string][] = [
  [/^```/, 'Remove the Markdown fence.'],
  [/\u00a0/, 'Replace the non-breaking spaces with plain ones.'],
  [/^\s*\/[/*]/, 'Start a comment with "#".'],
];

/** Parses YAML, and so JSON, keeping each key's line. A file that can't be parsed is refused at once. */
export function parseSource(file: string, text: string, mistakes: Mistake[]): Place {
  const lines = new LineCounter();
  // The library's own checks for repeated keys and aliases take quadratic time, so `Reader` makes them.
  const options = { lineCounter: lines, schema: 'core', prettyErrors: false, uniqueKeys: false };
  const document = parseDocument(text, options);
  const reader = new Reader({ file, value: null, spots: new WeakMap(), mistakes }, lines);
  // One slip of syntax sets off many errors, of which only the first is the cause.
  const [error] = [...document.errors, ...document.warnings];
  if (error?.code === 'RESOURCE_EXHAUSTION') reader.refuse(error.pos[0], TOO_DEEP);
  if (error?.code === 'MULTIPLE_DOCS') {
    reader.refuse(error.pos[0], 'expected one YAML document, got a second. Remove this "---" line.');
  }
  if (error) {
    const line = text.slice(text.lastIndexOf('\n', error.pos[0] - 1) + 1).split('\n', 1)[0]!;
    const advice =
      PASTED.find(([sign]) => sign.test(line))?.[1] ??
      ADVICE[error.code] ??
      'Check the indentation, quotes and brackets at and above this line.';
    reader.refuse(error.pos[0], `expected YAML or JSON, got a syntax error: ${error.message}. ${advice}`);
  }
  return reader.read(document);
}

class Reader {
  private readonly source: Source;
  private readonly lines: LineCounter;
  private readonly targets = new Map<Alias, Node | undefined>();
  private values = 0;
  private characters = 0;

  constructor(source: Source, lines: LineCounter) {
    this.source = source;
    this.lines = lines;
  }

  read(document: Document): Place {
    const anchors = new Map<string, Node>();
    visit(document, {
      Node: (_key, node, ancestors) => {
        if (ancestors.length > 2 * MOST_DEPTH + 2) this.refuse(start(node), TOO_DEEP);
        if (isAlias(node)) this.targets.set(node, anchors.get(node.source));
        else if (node.anchor) anchors.set(node.anchor, node);
      },
    });
    this.source.value = this.convert(document.contents, 0);
    return new Place(this.source);
  }

  refuse(offset: number, text: string): never {
    this.fault(offset, text);
    throw refuseMistakes(this.source.mistakes);
  }

  private fault(offset: number, text: string): void {
    this.source.mistakes.push({ file: this.source.file, line: this.lines.linePos(offset).line || 1, text });
  }

  private resolve(node: Node | null): Node | null {
    if (!isAlias(node)) return node;
    const advice = 'Define the anchor above, or put text that starts with "*" in quotes.';
    const message = `expected an alias of an anchor, got ${shown(`*${node.source}`)}. ${advice}`;
    return this.targets.get(node) ?? this.refuse(start(node), message);
  }

  private convert(written: Node | null, depth: number): unknown {
    const node = this.resolve(written);
    if (!node) return null;
    if (depth > MOST_DEPTH) this.refuse(start(written), TOO_DEEP);
    if (++this.values > MOST_VALUES || this.characters > MOST_CHARACTERS) {
      const limit = `${MOST_VALUES.toLocaleString('en-US')} values and ${MOST_CHARACTERS / 2 ** 20} MiB of text`;
      this.refuse(
        start(written),
        `expected at most ${limit} once aliases are expanded, got more. Use fewer.`,
      );
    }
    if (isScalar(node)) return this.scalar(node);
    return isMap(node) ? this.mapping(node, depth + 1) : this.list(node as YAMLSeq, depth + 1);
  }

  private scalar(node: Scalar): unknown {
    const { value, source = '' } = node;
    this.characters += source.length;
    if (/[\0\p{Surrogate}]/u.test(source)) {
      this.fault(start(node), 'expected text, got a NUL or half of a surrogate pair. Remove it.');
    }
    if (node.type === 'PLAIN' && source.includes(' ') && /^\d/.test(node.comment ?? '')) {
      this.fault(
        start(node),
        `expected whole text, got it cut short by the comment ${shown(`#${node.comment}`)}. Put it in quotes.`,
      );
    }
    return value === null || typeof value === 'boolean' || Number.isFinite(value) ? value : source;
  }

  private list(node: YAMLSeq, depth: number): unknown[] {
    const items = node.items as Node[];
    const list = items.map((item) => this.convert(item, depth));
    this.source.spots.set(list, new Map(items.map((item, at) => [String(at), this.spot(item, item)])));
    return list;
  }

  private mapping(node: YAMLMap, depth: number): object {
    const mapping: Record<string, unknown> = {};
    const spots = new Map<string, Spot>();
    const own = new Set<string>();
    for (const { key, value } of node.items as { key: Node; value: Node | null }[]) {
      const name = this.keyOf(key);
      if (name === '<<') {
        for (const merged of [this.convert(value, depth)].flat()) {
          if (!isHolder(merged)) {
            this.refuse(start(key), `expected a mapping to merge, got ${shown(merged)}. Write <<: *anchor.`);
          }
          for (const [inherited, spot] of this.source.spots.get(merged)!) {
            if (spots.has(inherited)) continue;
            mapping[inherited] = merged[inherited];
            spots.set(inherited, spot);
          }
        }
      } else if (own.has(name)) {
        const first = `first on line ${spots.get(name)!.line}`;
        this.fault(
          start(key),
          `expected each key once, got a duplicate ${shown(name)} (${first}). Remove one.`,
        );
      } else {
        own.add(name);
        mapping[name] = this.convert(value, depth);
        spots.set(name, this.spot(key, value));
      }
    }
    this.source.spots.set(mapping, spots);
    return mapping;
  }

  private keyOf(written: Node): string {
    const key = this.resolve(written);
    if (!isScalar(key) || key.source === '__proto__') {
      const got = isScalar(key)
        ? '"__proto__". Rename it'
        : 'a mapping or list. Put text with braces in quotes';
      this.refuse(start(written), `expected a plain key, got ${got}.`);
    }
    this.scalar(key);
    return key.source ?? '';
  }

  private spot(at: Node, value: Node | null): Spot {
    const { line } = this.lines.linePos(start(at));
    const node = this.resolve(value);
    const spelled = isScalar(node) && ['number', 'boolean'].includes(typeof node.value);
    return spelled ? { line, written: node.source } : { line };
  }
}

function start(node: Node | null): number {
  return node?.range?.[0] ?? 0;
}
