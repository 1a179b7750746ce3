// A code block in a comment scrolls sideways, so its lines are wrapped here.

const hangingIndent = 4;

/** Breaks before the types, or else at a space. The rows of a comment stay comments, so that they keep their colour. */
export function wrapLine(line: string, columns: number, commentMark: string): string[] {
  const ownIndent = line.length - line.trimStart().length;
  const indent = " ".repeat(Math.min(ownIndent + hangingIndent, columns >> 2));
  const rows: string[] = [];
  let [prefix, rest, inComment] = ["", line.trimEnd(), false];
  while (prefix.length + rest.length > columns) {
    const room = columns - prefix.length;
    const beforeType = rest.lastIndexOf(" : ", room);
    const head = rest.slice(0, beforeType);
    const isOutermost = head.split("(").length <= head.split(")").length;
    const space = beforeType > room / 2 && isOutermost ? beforeType : rest.lastIndexOf(" ", room);
    const cut = space > (rows.length === 0 ? ownIndent : 0) ? space : room;
    const row = rest.slice(0, cut);
    inComment ||= row.replace(/"(?:[^"\\]|\\.)*"?/g, "").includes(commentMark);
    rows.push((prefix + row).trimEnd());
    [prefix, rest] = [inComment ? `${indent}${commentMark} ` : indent, rest.slice(cut).trimStart()];
  }
  return [...rows, prefix + rest];
}
