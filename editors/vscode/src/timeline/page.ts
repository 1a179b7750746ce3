// Runs in the webview: a timeline's verdict and choices, the ops at which ranks are stuck, and its picture.

import { picture, type Link } from "./picture";
import type { Drawing, FromPage, Timeline, ToPage } from "./protocol";

const editor = acquireVsCodeApi();
const post = (message: FromPage): void => {
  editor.postMessage(message);
};

function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const link: Link = (target, { range }) => {
  target.setAttribute("role", "link");
  target.setAttribute("tabindex", "0");
  target.setAttribute("data-line", String(range.start.line));
  target.addEventListener("click", () => {
    post({ type: "reveal", range });
  });
  target.addEventListener("keydown", (event) => {
    if (event instanceof KeyboardEvent && event.key === "Enter") {
      post({ type: "reveal", range });
    }
  });
  return target;
};

function choiceRow({ id, title, values, chosen }: Drawing["choices"][number]): HTMLElement {
  const buttons = values.map((value) => {
    const button = element("button", "", /^\d+$/.test(value.id) ? value.id : value.title);
    button.title = value.title;
    button.setAttribute("aria-pressed", String(value.id === chosen));
    button.addEventListener("click", () => {
      post({ type: "choose", choice: id, value: value.id });
    });
    return button;
  });
  return element("p", "choice", element("span", "", title), ...buttons);
}

function stuckList({ events }: Timeline): HTMLElement {
  const stuck = events.filter((event) => event.stuck).sort((a, b) => a.rank - b.rank);
  const items = stuck.map((event) => {
    const text = `rank ${event.rank}, line ${event.range.start.line + 1}: ${event.label}`;
    return element("li", "", link(element("a", "", text), event));
  });
  const parts = items.length > 0 ? [element("b", "", "Stuck at"), element("ul", "", ...items)] : [];
  return element("section", "stuck-ops", ...parts);
}

/** The server quotes code in backticks. */
function prose(className: string, text: string): HTMLElement {
  return element(
    "p",
    className,
    ...text.split("`").map((part, index) => (index % 2 ? element("code", "", part) : part)),
  );
}

function draw({ timeline, choices, notice, stale }: Drawing): void {
  const verdict = stale ? `Before the edit: ${timeline?.summary ?? ""}` : (timeline?.summary ?? "");
  const header = element(
    "header",
    "",
    ...(notice ? [prose("notice", notice)] : []),
    element("p", "summary", ...(timeline ? [verdict] : [])),
    ...choices.map(choiceRow),
  );
  document.body.classList.toggle("stale", stale);
  if (timeline === null) {
    document.body.replaceChildren(header);
    return;
  }
  const { names, body } = picture(timeline, document.body.clientWidth, link);
  const notes = (timeline.notes ?? []).map((note) => prose("story", note));
  document.body.replaceChildren(header, stuckList(timeline), ...notes, element("figure", "", names, body));
  names.style.top = `${header.offsetHeight}px`;
}

let drawing: Drawing | undefined;
window.addEventListener("resize", () => {
  if (drawing) {
    draw(drawing);
  }
});
window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
  if (data.type === "draw") {
    draw((drawing = data));
    return;
  }
  for (const target of document.querySelectorAll("[data-line]")) {
    target.classList.toggle("current", target.getAttribute("data-line") === String(data.line));
  }
});

post({ type: "ready" });
