// Runs in the webview: draws a timeline as SVG.

import { layOut, lineHeight } from "./layout";
import type { Timeline, TimelineEvent } from "./protocol";

const labelSize = 11;

/** Makes an element lead to an event's op. */
export type Link = <Target extends Element>(element: Target, event: TimelineEvent) => Target;

function shape(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, String(value));
  }
  element.append(...children);
  return element;
}

function textMeasure(): (text: string) => number {
  const context = document.createElement("canvas").getContext("2d");
  if (context) {
    context.font = `${labelSize}px ${getComputedStyle(document.body).fontFamily}`;
  }
  return (text) => context?.measureText(text).width ?? text.length * labelSize;
}

/** The ranks' names, and what is under them. */
export function picture(timeline: Timeline, available: number, link: Link): { names: SVGElement; body: SVGElement } {
  const { ranks, events, messages } = timeline;
  const measure = textMeasure();
  const { width, height, columnWidth, boxWidth, boxes, folds, gaps } = layOut(timeline, available, measure);
  const placed = events.flatMap((event, index) => (boxes[index] ? [{ event, ...boxes[index] }] : []));
  const columns = Array.from({ length: ranks }, (_, rank) => ({ rank, x: (rank + 0.5) * columnWidth }));
  const group = (className: string, event: TimelineEvent, ...children: Node[]): SVGElement => {
    const tooltip = `Rank ${event.rank}, line ${event.range.start.line + 1}: ${event.label}`;
    return link(shape("g", { class: className }, shape("title", {}, tooltip), ...children), event);
  };

  const lifelines = columns.map(({ rank, x }) => {
    const stuck = placed.find(({ event }) => event.rank === rank && event.stuck);
    return shape("line", { class: "lifeline", x1: x, x2: x, y1: 0, y2: stuck?.top ?? height });
  });
  const collectives = placed.filter(({ event }) => event.kind === "collective" && !event.stuck);
  const bands = collectives.flatMap(({ event, x, top, bottom }) => {
    const next = collectives.find((other) => other.top === top && other.x > x && other.event.label === event.label);
    const y = (top + bottom) / 2;
    return next ? [shape("line", { class: "band", x1: x, x2: next.x, y1: y, y2: y })] : [];
  });
  // An arrow's first half leads to the send and its second half to the receive.
  const arrows = messages.flatMap(({ from, to }) => {
    const [send, receive] = [placed[from], placed[to]];
    if (!send || !receive) {
      return [];
    }
    const aside = (Math.sign(receive.x - send.x) * boxWidth) / 6;
    const [x1, y1, x2, y2] = [send.x + aside, send.bottom, receive.x - aside, receive.top - 2];
    const middle = `${(x1 + x2) / 2} ${(y1 + y2) / 2}`;
    const half = (className: string, event: TimelineEvent, d: string): SVGElement =>
      group(`arrow ${className}`, event, shape("path", { class: "target", d }), shape("path", { class: "stroke", d }));
    return [
      half("tail", send.event, `M ${x1} ${y1} L ${middle}`),
      half("head", receive.event, `M ${middle} L ${x2} ${y2}`),
    ];
  });
  const labelled = placed.map(({ event, x, top, bottom, lines }) => {
    const first = (top + bottom - (lines.length - 1) * lineHeight) / 2;
    const squeeze = { textLength: boxWidth - 4, lengthAdjust: "spacingAndGlyphs" };
    return group(
      `event ${event.kind}${event.stuck ? " stuck" : ""}`,
      event,
      shape("rect", { x: x - boxWidth / 2, y: top, width: boxWidth, height: bottom - top, rx: 4 }),
      ...lines.map((line, index) =>
        shape("text", { x, y: first + index * lineHeight, ...(measure(line) > boxWidth - 4 ? squeeze : {}) }, line),
      ),
      ...(event.stuck ? [shape("text", { class: "note", x, y: bottom + 10 }, "stuck")] : []),
    );
  });
  const frames = folds.map(({ top, bottom, times }) =>
    shape(
      "g",
      { class: "fold" },
      shape("rect", { x: 0.5, y: top, width: width - 1, height: bottom - top, rx: 6 }),
      shape("text", { class: "caption", x: width / 2, y: top }, `repeated ${times.toLocaleString("en")} times`),
    ),
  );
  const cuts = gaps.map(({ y, steps }) =>
    shape(
      "g",
      { class: "gap" },
      shape("line", { x1: 0, x2: width, y1: y, y2: y }),
      shape("text", { class: "caption", x: width / 2, y }, `${steps.toLocaleString("en")} steps are left out`),
    ),
  );
  const arrowhead = shape(
    "marker",
    { id: "arrowhead", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 5, markerHeight: 5, orient: "auto" },
    shape("path", { d: "M 0 0 L 8 4 L 0 8 z" }),
  );
  const names = columns.map(({ rank, x }) => shape("text", { x, y: 12 }, `rank ${rank}`));
  const parts = [arrowhead, ...lifelines, ...frames, ...cuts, ...bands, ...arrows, ...labelled];
  return {
    names: shape("svg", { class: "ranks", width, height: 24, "font-size": labelSize + 1 }, ...names),
    body: shape("svg", { class: "picture", width, height, "font-size": labelSize }, ...parts),
  };
}
