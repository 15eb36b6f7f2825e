// A textarea whose letters are transparent, over a copy of its text with colours, line numbers and marks.

const KEYWORDS = "input|let|term|decide|rule|if|then|else|and|or|not|in|is|missing|true|false|by|ask|rises|falls|to|weight|because|example|gives|counted on|seal";
const TOKEN = new RegExp(
  String.raw`(?<comment>#.*)|(?<text>"(?:[^"\\]|\\.)*"?)|(?<counts>\[[^\]]*\]?)|\x60[^\x60]*\x60?` +
    String.raw`|(?<number>-?\d[\d.e-]*)|(?<keyword>(?:${KEYWORDS})(?![\p{L}\d_]))|[\p{L}\d_]+`,
  "gu",
);
const PAUSE = 700; // milliseconds without typing, after which undo takes a new step

function painted(text) {
  const line = document.createElement("div");
  let done = 0;
  for (const match of text.matchAll(TOKEN)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name]);
    if (!kind) continue;
    const span = Object.assign(document.createElement("span"), { className: kind, textContent: match[0] });
    line.append(text.slice(done, match.index), span);
    done = match.index + match[0].length;
  }
  line.append(text.slice(done));
  return line;
}

export class Editor {
  #lines = [];
  // The browser forgets its own undo steps whenever a script sets the text, as the simulator does.
  #past = [];
  #future = [];
  #typedAt = 0;

  constructor(area, copy, onEdit) {
    Object.assign(this, { area, copy, onEdit });
    area.addEventListener("input", () => {
      if (Date.now() - this.#typedAt > PAUSE) this.checkpoint();
      this.#typedAt = Date.now();
      this.#paint();
      onEdit();
    });
    this.#paint();
  }

  get text() {
    return this.area.value;
  }

  /** Set the text, and bring the first line that changed into view. */
  set text(text) {
    this.area.value = text;
    this.#reveal(this.#paint());
  }

  checkpoint() {
    const text = this.#lines.join("\n");
    if (this.#past.at(-1) !== text) this.#past.push(text);
    this.#future = [];
    this.#typedAt = 0;
  }

  undo(forwards = false) {
    const [from, to] = forwards ? [this.#future, this.#past] : [this.#past, this.#future];
    while (from.at(-1) === this.text) from.pop();
    if (!from.length) return;
    to.push(this.text);
    this.area.value = from.pop();
    this.#typedAt = 0;
    const changed = this.#paint();
    if (document.activeElement === this.area) this.goTo(changed + 1);
    this.onEdit();
  }

  /** `marks` are pairs of a line, from 1, and a level. The first for a line wins. */
  mark(marks) {
    for (const line of this.copy.querySelectorAll("[data-level]")) delete line.dataset.level;
    for (const [line, level] of marks.toReversed()) this.copy.children[line - 1]?.setAttribute("data-level", level);
  }

  goTo(line, column = 1) {
    const before = this.#lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
    const offset = before + [...(this.#lines[line - 1] ?? "")].slice(0, column - 1).join("").length;
    this.area.setSelectionRange(offset, offset);
    this.area.focus({ preventScroll: true });
    this.copy.children[line - 1]?.scrollIntoView({ block: "nearest" });
  }

  /** Scroll the editor alone: the page must hold still under a drag. */
  #reveal(index) {
    const line = this.copy.children[index];
    const view = this.copy.closest(".scroller");
    if (line && (line.offsetTop < view.scrollTop || line.offsetTop + line.offsetHeight > view.scrollTop + view.clientHeight)) {
      view.scrollTop = line.offsetTop - view.clientHeight / 3;
    }
  }

  /** Redraw the lines that changed, and return the index of the first. */
  #paint() {
    const [old, lines] = [this.#lines, this.text.split("\n")];
    const shared = Math.min(old.length, lines.length);
    let [head, tail] = [0, 0];
    while (head < shared && old[head] === lines[head]) head++;
    while (head + tail < shared && old.at(-1 - tail) === lines.at(-1 - tail)) tail++;
    const fresh = new DocumentFragment();
    for (const line of lines.slice(head, lines.length - tail)) fresh.append(painted(line));
    for (const line of [...this.copy.children].slice(head, old.length - tail)) line.remove();
    this.copy.insertBefore(fresh, this.copy.children[head] ?? null);
    this.#lines = lines;
    return head;
  }
}
