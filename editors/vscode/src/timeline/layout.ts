// Where a timeline's boxes go: ranks are columns that share the width, and time runs downwards.

import type { Timeline } from "./protocol";

export const lineHeight = 13;
const boxPadding = 4;
const narrowestColumn = 58;
const widestColumn = 190;
const plainGap = 10;
const arrowGap = 34;
const captionHeight = 24;
const mostLines = 3;

export interface Box {
  /** The middle of its column. */
  x: number;
  top: number;
  bottom: number;
  lines: string[];
}

export interface Layout {
  width: number;
  height: number;
  columnWidth: number;
  boxWidth: number;
  /** One for each event. */
  boxes: Box[];
  folds: { top: number; bottom: number; times: number }[];
  gaps: { y: number; steps: number }[];
}

/** Breaks at commas where it can, and then between words. A number stays with the word before it. */
function wrap(label: string, fits: (text: string) => boolean): string[] {
  if (fits(label)) {
    return [label];
  }
  const lines = label.split(", ").flatMap((phrase) =>
    phrase.split(/ (?!\d)/).reduce<string[]>((rows, word) => {
      const joined = `${rows.at(-1) ?? ""} ${word}`;
      return rows.length > 0 && fits(joined) ? [...rows.slice(0, -1), joined] : [...rows, word];
    }, []),
  );
  return lines.length > mostLines ? [...lines.slice(0, mostLines - 1), `${lines[mostLines - 1] ?? ""}…`] : lines;
}

export function layOut(timeline: Timeline, available: number, measure: (text: string) => number): Layout {
  const { ranks, events, messages, folds = [], gaps = [] } = timeline;
  const columnWidth = Math.max(Math.min(Math.floor(available / ranks), widestColumn), narrowestColumn);
  const boxWidth = columnWidth - (columnWidth > 100 ? 24 : 6);
  const boxes = events.map(({ rank, label }) => ({
    x: (rank + 0.5) * columnWidth,
    top: 0,
    bottom: 0,
    lines: wrap(label, (text) => measure(text) <= boxWidth - boxPadding),
  }));
  const layout: Layout = { width: ranks * columnWidth, height: 0, columnWidth, boxWidth, boxes, folds: [], gaps: [] };

  // A receive in its send's own row is drawn below it, so that every arrow points down.
  const receives = new Set(messages.map(({ to }) => to));
  const lowered = new Set(messages.filter(({ from, to }) => events[from]?.row === events[to]?.row).map(({ to }) => to));
  let y = 0;
  const stack = (indices: number[]): void => {
    if (indices.length > 0) {
      const own = indices.flatMap((index) => boxes[index] ?? []);
      const top = y + (indices.some((index) => receives.has(index)) ? arrowGap : plainGap);
      y = top + Math.max(...own.map(({ lines }) => lines.length)) * lineHeight + 2 * boxPadding;
      own.forEach((box) => Object.assign(box, { top, bottom: y }));
    }
  };

  const rowCount = events.reduce((count, { row }) => Math.max(count, row + 1), 0);
  let foldTop = 0;
  for (let row = 0; row <= rowCount; row++) {
    for (const { steps } of gaps.filter((gap) => gap.row === row)) {
      layout.gaps.push({ y: y + captionHeight, steps });
      y += 1.5 * captionHeight;
    }
    if (folds.some((fold) => fold.row === row)) {
      foldTop = y + captionHeight - 6;
      y += captionHeight;
    }
    const inRow = [...events.keys()].filter((index) => events[index]?.row === row);
    stack(inRow.filter((index) => !lowered.has(index)));
    stack(inRow.filter((index) => lowered.has(index)));
    for (const { times } of folds.filter((fold) => fold.row + fold.rows - 1 === row)) {
      y += plainGap;
      layout.folds.push({ top: foldTop, bottom: y, times });
    }
  }
  layout.height = y + captionHeight;
  return layout;
}
