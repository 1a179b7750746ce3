// Runs in the webview: draws ranks as columns, time downwards, and messages as arrows.

import type { FromPage, Timeline, TimelineEvent, ToPage } from "./protocol";

const rowHeight = 38;
const boxHeight = 24;
const columnGap = 64;
const characterWidth = 7.3;
const longestLabel = 36;

const editor = acquireVsCodeApi();
const post = (message: FromPage): void => {
  editor.postMessage(message);
};

function shape(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, String(value));
  }
  element.append(...children);
  return element;
}

function paragraph(className: string, text: string): HTMLElement {
  return Object.assign(document.createElement("p"), { className, textContent: text });
}

/** A group that leads to `event`'s op by mouse or keyboard. */
function link(className: string, event: TimelineEvent, ...children: Node[]): SVGElement {
  const { line } = event.range.start;
  const tooltip = `Rank ${event.rank}, line ${line + 1}: ${event.label}${event.stuck ? " (stuck)" : ""}`;
  const group = shape(
    "g",
    { class: className, role: "link", tabindex: 0, "data-line": line },
    shape("title", {}, tooltip),
    ...children,
  );
  const reveal = (): void => {
    post({ type: "reveal", range: event.range });
  };
  group.addEventListener("click", reveal);
  group.addEventListener("keydown", ({ key }) => {
    if (key === "Enter") {
      reveal();
    }
  });
  return group;
}

function picture({ ranks, events, messages }: Timeline): SVGElement[] {
  const longest = events.reduce((length, { label }) => Math.max(length, label.length), 8);
  const boxWidth = Math.min(longest, longestLabel) * characterWidth + 16;
  const x = (rank: number): number => rank * (boxWidth + columnGap) + boxWidth / 2 + 8;
  const y = (row: number): number => (row + 0.5) * rowHeight;
  const width = x(ranks - 1) + boxWidth / 2 + 8;
  const height = y(events.reduce((last, { row }) => Math.max(last, row), 0) + 1);
  const everyRank = Array.from({ length: ranks }, (_, rank) => rank);

  const lifelines = everyRank.map((rank) => {
    const stuck = events.find((event) => event.rank === rank && event.stuck);
    return shape("line", { class: "lifeline", x1: x(rank), x2: x(rank), y1: 0, y2: stuck ? y(stuck.row) : height });
  });
  const collectives = events.filter(({ kind, stuck }) => kind === "collective" && !stuck);
  const bands = collectives.flatMap(({ rank, row, label }) => {
    const next = collectives.find((other) => other.row === row && other.rank > rank && other.label === label);
    return next ? [shape("line", { class: "band", x1: x(rank), x2: x(next.rank), y1: y(row), y2: y(row) })] : [];
  });
  // An arrow's first half leads to the send and its second half to the receive.
  const arrows = messages.flatMap(({ from, to }) => {
    const [send, receive] = [events[from], events[to]];
    if (!send || !receive) {
      return [];
    }
    const direction = receive.rank >= send.rank ? 1 : -1;
    const arrival = send.rank === receive.rank ? direction : -direction;
    const [x1, y1] = [x(send.rank) + (direction * boxWidth) / 2, y(send.row)];
    const [x2, y2] = [x(receive.rank) + (arrival * boxWidth) / 2, y(receive.row)];
    // Between ranks that are not neighbours, it runs between two rows to pass the boxes in its way.
    const straight = Math.abs(receive.rank - send.rank) === 1;
    const gutter = y(send.row + 0.5);
    const [out, back] = [x1 + (direction * columnGap) / 3, x2 + (arrival * columnGap) / 3];
    const middle = straight ? `${(x1 + x2) / 2} ${(y1 + y2) / 2}` : `${(out + back) / 2} ${gutter}`;
    const tail = `M ${x1} ${y1} ${straight ? "" : `H ${out} V ${gutter}`} L ${middle}`;
    const head = `M ${middle} ${straight ? "" : `H ${back} V ${y2}`} L ${x2} ${y2}`;
    const half = (className: string, event: TimelineEvent, d: string): SVGElement =>
      link(`arrow ${className}`, event, shape("path", { class: "target", d }), shape("path", { class: "stroke", d }));
    return [half("tail", send, tail), half("head", receive, head)];
  });
  const boxes = events.map((event) => {
    const { rank, row, kind, label, stuck } = event;
    const text = label.length > longestLabel ? `${label.slice(0, longestLabel - 1)}…` : label;
    return link(
      `event ${kind}${stuck ? " stuck" : ""}`,
      event,
      shape("rect", {
        x: x(rank) - boxWidth / 2,
        y: y(row) - boxHeight / 2,
        width: boxWidth,
        height: boxHeight,
        rx: 4,
      }),
      shape("text", { x: x(rank), y: y(row) }, text),
      ...(stuck ? [shape("text", { class: "note", x: x(rank), y: y(row) + boxHeight }, "stuck here")] : []),
    );
  });
  const arrowhead = shape(
    "marker",
    { id: "arrowhead", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" },
    shape("path", { d: "M 0 0 L 8 4 L 0 8 z" }),
  );
  const names = everyRank.map((rank) => shape("text", { x: x(rank), y: y(0) }, `rank ${rank}`));
  return [
    shape("svg", { class: "ranks", width, height: rowHeight }, ...names),
    shape("svg", { width: width + columnGap / 3, height }, arrowhead, ...lifelines, ...bands, ...arrows, ...boxes),
  ];
}

window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
  if (data.type === "cursor") {
    for (const group of document.querySelectorAll<SVGElement>("[data-line]")) {
      group.classList.toggle("current", group.dataset["line"] === String(data.line));
    }
    return;
  }
  const { timeline, notice, stale } = data;
  document.body.classList.toggle("stale", stale);
  document.body.replaceChildren(
    paragraph("notice", notice),
    paragraph("summary", timeline?.summary ?? ""),
    ...(timeline ? picture(timeline) : []),
  );
});

post({ type: "ready" });
