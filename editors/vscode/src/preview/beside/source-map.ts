// Which lines of the source and of a stage belong together.

import type { Origin } from "../protocol";

export interface Match {
  /** The first and last line in the source. */
  first: number;
  last: number;
  /** Lines of the stage. */
  lines: number[];
}

export function matchSourceLine(origins: Origin[], line: number): Match | undefined {
  const first = origins.reduce(
    (best, { range }) => (range.start.line <= line ? Math.max(best, range.start.line) : best),
    -1,
  );
  const match = startingAt(origins, first);
  return line <= match.last ? match : undefined;
}

export function matchStageLine(origins: Origin[], line: number): Match | undefined {
  const origin = origins.find((candidate) => candidate.line === line);
  return origin && startingAt(origins, origin.range.start.line);
}

/** An op that holds other ops is matched by its first line alone. */
function startingAt(origins: Origin[], first: number): Match {
  const own = origins.filter(({ range }) => range.start.line === first);
  const last = own.reduce((end, { range }) => Math.max(end, range.end.line), first);
  const holdsOthers = origins.some(({ range }) => first < range.start.line && range.start.line <= last);
  return { first, last: holdsOthers ? first : last, lines: [...new Set(own.map(({ line }) => line))] };
}
