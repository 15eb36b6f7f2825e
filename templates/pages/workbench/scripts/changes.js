// Compare two texts, to keep the caret in its place when one replaces the other.

/** How many items two strings or arrays share at their starts, and then at their ends. */
export function sharedEnds(old, fresh) {
  const most = Math.min(old.length, fresh.length);
  let [head, tail] = [0, 0];
  while (head < most && old[head] === fresh[head]) head++;
  while (head + tail < most && old.at(-1 - tail) === fresh.at(-1 - tail)) tail++;
  return [head, tail];
}

export function movedOffset(old, fresh, offset) {
  const [head, tail] = sharedEnds(old, fresh);
  if (offset <= head) return offset;
  if (offset >= old.length - tail) return offset + fresh.length - old.length;
  // Among scattered changes, such as new counts, find the caret's line again by how it starts.
  const before = old.slice(0, offset).split("\n");
  const [index, column, lines] = [before.length - 1, before.at(-1).length, fresh.split("\n")];
  const opening = before.at(-1).split("[")[0].trimEnd();
  const found = lines.findIndex((line, at) => at >= index && line.startsWith(opening));
  const at = found < 0 ? Math.min(index, lines.length - 1) : found;
  return lines.slice(0, at).reduce((sum, line) => sum + line.length + 1, 0) + Math.min(column, lines[at].length);
}

/** Apply the server's edits, each [start, end, text] in code points. Returns the text, and where the last edit ends. */
export function edited(text, edits) {
  const letters = [...text];
  let [result, done] = ["", 0];
  for (const [start, end, added] of edits.toSorted((a, b) => a[0] - b[0])) {
    result += letters.slice(done, start).join("") + added;
    done = end;
  }
  return [result + letters.slice(done).join(""), result.replace(/\n$/, "").length];
}
