/** Replaces local paths, host names and secrets. Scrubbing twice changes nothing more than once does. */
import type { Frozen } from '../../campaign/frozen.ts';
import { localPaths, MASK, typedSecrets, type Locals } from './private.ts';

interface Rule {
  what: string;
  pattern: RegExp;
  replace: (match: string) => string;
  /** Whether it is sure enough for patches and input files, where a false match would spoil source code. */
  inSource: boolean;
}

/** A word starts here, also just after an escape such as JSON's `\n`. */
const START = String.raw`(?:\b|(?<=\\[nrt]))`;
const PATH_START = String.raw`(?:(?<![\w.~/>*}-])|(?<=\\[nrt]|file:\/\/|[ "']-[A-Za-z]))`;
const END = String.raw`(?![\w-])`;

const KEY_SHAPES = [
  /sk-(?:(?:proj|ant|svcacct|admin|or)-[\w-]{20,500}|(?=[a-zA-Z]{0,99}\d)[a-zA-Z\d]{20,200})/, // OpenAI, Anthropic
  /AIza[\w-]{35}|ya29\.[\w-]{20,2000}/, // Google
  /gh[pousr]_[a-zA-Z\d]{30,255}|github_pat_\w{30,255}|glpat-[\w-]{20,255}/,
  /(?:AKIA|ASIA)(?!\w{9}EXAMPLE)[A-Z\d]{16}\b/,
  /xox[abeprs]-[a-zA-Z\d-]{20,255}|[rs]k_(?:live|test)_[a-zA-Z\d]{20,255}/, // Slack, Stripe
  /(?:npm|hf|gsk)_[a-zA-Z\d]{34,255}|xai-[a-zA-Z\d]{40,255}/,
  /eyJ[\w-]{10,2000}\.eyJ[\w-]{10,9000}\.[\w-]{10,2000}/, // a JSON Web Token
];

const rule = (what: string, source: string, replacement: string, inSource: boolean): Rule => ({
  what,
  pattern: new RegExp(source, 'g'),
  replace: () => replacement,
  inSource,
});

const SECRET_RULES: Rule[] = [
  {
    what: 'private keys',
    pattern: /(?<=PRIVATE KEY)-----[\w \r\n\\+/=:,-]{64,16000}?-----END/g,
    // Line by line, so that a patch keeps its shape.
    replace: (body) => body.replace(/(?<!\\|-----)(?:\b|(?<=\\n))[a-zA-Z\d/][a-zA-Z\d+/=]{3,}/g, MASK),
    inSource: true,
  },
  rule('API keys', `${START}(?:${KEY_SHAPES.map(({ source }) => source).join('|')})`, MASK, true),
  rule(
    'bearer tokens',
    String.raw`[Bb]earer (?=[\w.~+/-]{0,200}\d)[\w.~+/-]{16,9000}=*`,
    `Bearer ${MASK}`,
    true,
  ),
  rule(
    'bearer tokens',
    String.raw`(?<=[Aa]uthorization[\\"': ]{1,8})(?:Bearer|Basic) [\w.~+/-]{8,9000}=*`,
    MASK,
    false,
  ),
  rule('passwords in URLs', String.raw`:\/\/[\w.%~-]{0,100}:[\w.%~!*+=-]{1,500}@`, `://${MASK}@`, false),
];

/** For the folders of other hosts that ran tries, which this host can't know by name. */
const PATH_RULES: Rule[] = [
  rule(
    'local paths',
    String.raw`${PATH_START}\/[\w./@+-]{1,200}?(?=\/(?:slots\/[\da-f-]{8,64}-\w+-\d|(?:tries|scratch)\/[\da-f-]{36}))`,
    '<steelyard-home>',
    false,
  ),
  rule(
    'local paths',
    String.raw`${PATH_START}\/(?:home|Users)\/(?!agent${END})\w[\w.-]{0,63}`,
    '<home>',
    false,
  ),
];

/** Patterns run on latin1, which keeps every byte of text that isn't UTF-8. */
const asBytes = (text: string): string => Buffer.from(text).toString('latin1');
const escaped = (text: string): string => asBytes(text).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);
const longestFirst = (a: string, b: string): number => b.length - a.length;
const anyOf = (forms: string[]): string =>
  `(?:${[...new Set(forms)].sort(longestFirst).map(escaped).join('|')})`;

export const TYPED = 'headers and secrets from the campaign file';
const LONGEST_KEY_BYTES = 2 ** 14;
const REMEMBERED = 10_000;

export class Scrubber {
  /** How many replacements were made, by what was replaced. */
  readonly counts = new Map<string, number>();
  private readonly rules: Rule[];
  /** Names and outcomes come up in every row. */
  private readonly clean = new Set<string>();

  constructor(frozen: Frozen | null, locals: Locals) {
    const secrets = (frozen ? typedSecrets(frozen) : []).flatMap((secret) => [
      secret,
      inJson(secret),
      inJson(inJson(secret)),
      encodeURIComponent(secret),
    ]);
    this.rules = [
      ...(secrets.length > 0 ? [rule(TYPED, anyOf(secrets), MASK, true)] : []),
      ...SECRET_RULES,
      ...pathRules(frozen, locals),
      ...PATH_RULES,
      ...hostRules(locals),
    ];
  }

  bytes(bytes: Buffer, isSource: boolean): Buffer {
    const before = bytes.toString('latin1');
    const after = this.apply(before, isSource);
    return after === before ? bytes : Buffer.from(after, 'latin1');
  }

  /** Only a private key spans lines, so whole lines can be scrubbed as they come. */
  async *stream(chunks: AsyncIterable<Buffer>, isSource: boolean): AsyncGenerator<Buffer> {
    let held: Buffer[] = [];
    for await (const chunk of chunks) {
      held.push(chunk);
      if (!chunk.includes('\n')) continue;
      const bytes = Buffer.concat(held);
      const cut = safeCut(bytes);
      yield this.bytes(bytes.subarray(0, cut), isSource);
      held = [bytes.subarray(cut)];
    }
    yield this.bytes(Buffer.concat(held), isSource);
  }

  /** Every string within, keys too. */
  value<T>(value: T): T {
    if (typeof value === 'string') return this.text(value) as T;
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => this.value(item)) as T;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [this.text(key), this.value(item)]),
    ) as T;
  }

  count(what: string, more: number): void {
    if (more > 0) this.counts.set(what, (this.counts.get(what) ?? 0) + more);
  }

  private text(text: string): string {
    if (this.clean.has(text)) return text;
    const scrubbed = this.bytes(Buffer.from(text), false).toString();
    if (scrubbed === text && text.length < 100 && this.clean.size < REMEMBERED) this.clean.add(text);
    return scrubbed;
  }

  private apply(text: string, isSource: boolean): string {
    let rest = text;
    for (const { what, pattern, replace, inSource } of this.rules) {
      if (isSource && !inSource) continue;
      rest = rest.replace(pattern, (match) => {
        this.count(what, 1);
        return replace(match);
      });
    }
    return rest;
  }
}

/** The start of the last line, or of an earlier one where a private key may still be open. */
function safeCut(bytes: Buffer): number {
  const cut = bytes.lastIndexOf('\n') + 1;
  const from = Math.max(0, cut - LONGEST_KEY_BYTES);
  const key = bytes.subarray(from, cut).lastIndexOf('PRIVATE KEY-----');
  if (key < 0) return cut;
  const line = bytes.lastIndexOf('\n', from + key) + 1;
  return bytes.subarray(line, from + key).includes('-----BEGIN') ? line : cut;
}

function pathRules(frozen: Frozen | null, locals: Locals): Rule[] {
  const paths = localPaths(frozen, locals).sort((a, b) => longestFirst(a.path, b.path));
  return paths.flatMap(({ path, placeholder, certain }) => {
    const forms = anyOf([path, inJson(path), encodeURI(path)]);
    // `/app` is also a route, and the end of many other paths.
    if (!certain || path.lastIndexOf('/') === 0)
      return rule('local paths', PATH_START + forms + END, placeholder, false);
    // Claude Code names a project's folder after its path.
    const dashed = path.replace(/[^a-zA-Z\d]/g, '-');
    return [
      rule('local paths', forms + END, placeholder, true),
      rule(
        'local paths',
        String.raw`(?<=\/)${dashed}\b|${escaped(encodeURIComponent(path))}${END}`,
        placeholder,
        false,
      ),
    ];
  });
}

function hostRules({ hosts }: Locals): Rule[] {
  return hosts.flatMap(({ id, name }) => {
    // A host may be called `build` or `ubuntu`. Such a word counts only where it is plainly a host's name.
    const distinctive = name.length >= 6 && /[\d.-]/.test(name);
    const start = distinctive ? START : String.raw`(?<=\w@|[Hh]ost(?:name)?[\\"':= ]{1,8})`;
    return [
      rule('hosts', escaped(id), '<host>', true),
      rule('hosts', start + escaped(name) + END, '<host>', false),
    ];
  });
}
