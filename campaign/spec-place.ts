import { closest, distance } from 'fastest-levenshtein';
import { InputError } from './errors.ts';
import { plural } from './text.ts';

const MISTAKES_SHOWN = 100;

export interface Mistake {
  file: string;
  line: number;
  text: string;
}

/** Where a key or list item was written. `written` is the spelling of a number or boolean. */
export interface Spot {
  line: number;
  written?: string;
}

/** A parsed file. The files of one campaign share their `mistakes`. */
export interface Source {
  file: string;
  value: unknown;
  /** For each mapping and list, in the file's order, which an object would not keep for numeric keys. */
  spots: WeakMap<object, Map<string, Spot>>;
  mistakes: Mistake[];
}

type Holder = Record<string, unknown>;

/** A position in a file, whether or not anything is written there. */
export class Place {
  readonly source: Source;
  readonly key: string;
  readonly parent: Place | null;

  constructor(source: Source, key = '', parent: Place | null = null) {
    this.source = source;
    this.key = key;
    this.parent = parent;
  }

  in(...keys: PropertyKey[]): Place {
    return keys.reduce<Place>((parent, key) => new Place(this.source, String(key), parent), this);
  }

  get value(): unknown {
    if (!this.parent) return this.source.value;
    const holder = this.parent.value;
    return isHolder(holder) && Object.hasOwn(holder, this.key) ? holder[this.key] : undefined;
  }

  set value(value: unknown) {
    if (this.parent) (this.parent.value as Holder)[this.key] = value;
    else this.source.value = value;
  }

  get spot(): Spot | undefined {
    return this.parent?.spots?.get(this.key);
  }

  get keys(): string[] {
    return [...(this.spots?.keys() ?? [])];
  }

  get path(): string {
    if (!this.parent) return '';
    if (Array.isArray(this.parent.value)) return `${this.parent.path}[${this.key}]`;
    return this.parent.parent ? `${this.parent.path}.${this.key}` : this.key;
  }

  /** Notes a mistake and carries on, so that all of them are listed at once. */
  fault(message: string): null {
    const text = this.parent ? `${this.path}: ${message}` : message;
    this.source.mistakes.push({ file: this.source.file, line: this.line, text });
    return null;
  }

  private get line(): number {
    return this.spot?.line ?? this.parent?.line ?? 1;
  }

  private get spots(): Map<string, Spot> | undefined {
    const { value } = this;
    return isHolder(value) ? this.source.spots.get(value) : undefined;
  }
}

export function isHolder(value: unknown): value is Holder {
  return typeof value === 'object' && value !== null;
}

export function refuseMistakes(mistakes: Mistake[]): void {
  if (mistakes.length === 0) return;
  const sorted = mistakes.toSorted((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
  const lines = [...new Set(sorted.map(({ file, line, text }) => `${file}:${line}: ${text}`))];
  const more = lines.length > MISTAKES_SHOWN ? [`and ${lines.length - MISTAKES_SHOWN} more`] : [];
  const title = lines.length > 1 ? [`The campaign has ${plural(lines.length, 'mistake')}:`] : [];
  throw new InputError([...title, ...lines.slice(0, MISTAKES_SHOWN), ...more].join('\n'));
}

/** A value as a message shows it. */
export function shown(value: unknown): string {
  if (value === undefined || value === null) return 'nothing';
  if (Array.isArray(value)) return value.length > 0 ? 'a list' : 'an empty list';
  if (isHolder(value)) return Object.keys(value).length > 0 ? 'a mapping' : 'an empty mapping';
  const text = JSON.stringify(value);
  return text.length > 200 ? `${text.slice(0, 200)}…"` : text;
}

export function listed(names: readonly string[]): string {
  return names.length > 20 ? `${names.slice(0, 20).join(', ')}, …` : names.join(', ') || 'none';
}

/** The question to ask about a likely slip of the pen, or else `otherwise`. */
export function suggest(written: string, known: readonly string[], otherwise: string): string {
  const word = written.slice(0, 100).toLowerCase();
  const nearest = closest(word, known) as string | undefined;
  const near = nearest !== undefined && distance(word, nearest) <= Math.max(2, word.length / 3);
  const meant = near ? nearest : known.find((name) => name.startsWith(word) || word.startsWith(name));
  return meant === undefined ? otherwise : `Did you mean "${meant}"?`;
}
