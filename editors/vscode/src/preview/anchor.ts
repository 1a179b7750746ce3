// A place in a text that stays with its op through edits, also when the whole text is replaced.

import type { Position, Range } from "vscode-languageclient";

export interface Text {
  lineCount: number;
  lineAt(line: number): { text: string };
}

export interface Change {
  range: Range;
  text: string;
}

/** How many lines on each side tell equal ops apart. */
const contextLines = 8;

const squeezed = (line: string): string => line.replace(/\s+/g, "");
const opName = (line: string): string => /^\s*(?:%[^=]*=\s*)?"?((?:\/\/\s*)?[\w.$]+)/.exec(line)?.[1] ?? "";
const definedSymbol = (line: string): string | undefined =>
  /^\s*[\w.]*(?:func|module)\b[^@(]*(@(?:"[^"]*"|[\w$.-]+))/.exec(line)?.[1];

/** The symbol of the nearest function or module that starts at or above `line`. */
function ownerAt(text: Text, line: number): string | undefined {
  let symbol;
  for (; symbol === undefined && line >= 0; line--) {
    symbol = definedSymbol(text.lineAt(line).text);
  }
  return symbol;
}

function contextAt(text: Text, line: number): string[] {
  return Array.from({ length: 2 * contextLines + 1 }, (_, index) => line + index - contextLines).map((at) =>
    at >= 0 && at < text.lineCount ? squeezed(text.lineAt(at).text) : "",
  );
}

const precedes = (a: Position, b: Position): boolean => (a.line - b.line || a.character - b.character) < 0;

/** Where a place that is not within the change is after it. */
export function shifted(place: Position, { range: { start, end }, text }: Change): Position {
  if (precedes(place, end) || !precedes(start, place)) {
    return place;
  }
  const lines = text.split("\n");
  const lastLineEnd = (lines.length === 1 ? start.character : 0) + (lines.at(-1)?.length ?? 0);
  return {
    line: place.line + start.line + lines.length - 1 - end.line,
    character: place.line === end.line ? lastLineEnd + place.character - end.character : place.character,
  };
}

export class Anchor {
  /** Its op was removed. It is found again if an edit brings it back. */
  lost = false;
  private name = "";
  private owner: string | undefined;
  private context: string[] = [];

  constructor(
    text: Text,
    public position: Position,
  ) {
    this.settle(text);
    this.remember(text);
  }

  copy(): Anchor {
    return Object.assign(Object.create(Anchor.prototype) as Anchor, this);
  }

  /** Notes what the place looks like, while the text there is sound. */
  remember(text: Text): void {
    const { line } = this.position;
    this.name = opName(text.lineAt(line).text);
    this.owner = ownerAt(text, line);
    this.context = contextAt(text, line);
  }

  /** `text` is the result of `changes`, each of which applies to the result of those before it. */
  follow(text: Text, changes: readonly Change[]): void {
    let inserted: { start: Position; lines: number }[] = [];
    for (const change of changes) {
      const { start, end } = change.range;
      const lines = change.text.split("\n").length;
      if (precedes(start, this.position) && !precedes(end, this.position)) {
        this.lost ||= start.line !== end.line || lines > 1;
        this.position = { line: Math.min(this.position.line, start.line + lines - 1), character: 0 };
      } else {
        this.position = shifted(this.position, change);
      }
      inserted = inserted.map((part) => ({ ...part, start: shifted(part.start, change) }));
      if (change.text.includes(this.name)) {
        inserted.push({ start, lines });
      }
    }
    if (this.lost) {
      this.search(
        text,
        inserted.flatMap(({ start, lines }) => Array.from({ length: lines }, (_, index) => start.line + index)),
      );
    }
    this.settle(text);
  }

  /** For a text that may have changed in any way. */
  findAgain(text: Text): void {
    this.lost = true;
    this.search(text, [...Array(text.lineCount).keys()]);
    this.settle(text);
  }

  /** Takes the op of the same name and function whose line and surroundings are the most alike. */
  private search(text: Text, lines: number[]): void {
    const weight = (index: number): number => (index === contextLines ? 2 * contextLines + 1 : 1);
    const best = lines
      .filter((line) => line < text.lineCount && opName(text.lineAt(line).text) === this.name)
      .map((line) => ({
        line,
        distance: Math.abs(line - this.position.line),
        likeness: contextAt(text, line).reduce((sum, it, at) => sum + (it === this.context[at] ? weight(at) : 0), 0),
      }))
      .sort((a, b) => b.likeness - a.likeness || a.distance - b.distance)
      .find(({ line }) => ownerAt(text, line) === this.owner);
    if (best !== undefined) {
      this.position = { line: best.line, character: 0 };
      this.lost = false;
    }
  }

  /** Inside its line's first token, the place stays with that line when others are added before it. */
  private settle(text: Text): void {
    const line = Math.min(this.position.line, text.lineCount - 1);
    const content = text.lineAt(line).text;
    const character = Math.max(this.position.character, content.length - content.trimStart().length + 1);
    this.position = { line, character: Math.min(character, content.length) };
  }
}
