import { plain } from '../../campaign/text.ts';

/** Only `markup` makes one, so every plain string is escaped on its way into the page. */
class Markup {
  constructor(readonly source: string) {}
}

export type { Markup };
export type Content = Markup | string | number | false | null | undefined | readonly Content[];

export function markup(literals: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(literals.map((literal, i) => unindented(literal) + render(values[i])).join(''));
}

function unindented(literal: string): string {
  return literal.replace(/\n +/g, '\n');
}

function render(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (typeof content === 'number') return String(Math.round(content * 100) / 100);
  if (typeof content !== 'string') return content ? content.map(render).join('') : '';
  return plain(content).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Says what the page leaves out, in the place where it is missing. */
export function omitted(...content: Content[]): Markup {
  return markup`<p class="omitted">${content}</p>`;
}

/** A box that may overflow takes the focus, so that a keyboard can scroll it. */
export function scrolling(label: string, content: Content): Markup {
  return markup`<div class="scroll" tabindex="0" role="group" aria-label="${label}">${content}</div>`;
}
