// A textarea whose letters are transparent, over a copy of its text with colours, line numbers and marks.

import { movedOffset, sharedEnds } from "./changes.js";
import { $ } from "./dom.js";
import { highlighted } from "./highlight.js";

const PAUSE = 700; // milliseconds without typing, after which undo takes a new step

/** Sends a "change" event whose `detail` is the cause: "typing", "slide", "undo" or "other". */
class Editor extends EventTarget {
  area = $("#text");
  /** The version of the file that this text descends from. Undo restores it with the text, so Save sees any conflict. */
  base = { text: this.area.value, version: document.body.dataset.version };
  #copy = $("#copy");
  #view = $(".scroller");
  #lines = [];
  // The browser forgets its own undo steps whenever a script sets the text.
  #past = [];
  #future = [];
  #typedAt = 0;

  constructor() {
    super();
    this.area.addEventListener("input", () => {
      if (Date.now() - this.#typedAt > PAUSE) this.checkpoint();
      this.#typedAt = Date.now();
      this.#changed("typing");
    });
    // The browser's own undo comes from a menu, or from keys pressed in another field.
    this.area.addEventListener("beforeinput", (event) => {
      if (!event.inputType.startsWith("history")) return;
      event.preventDefault();
      if (document.activeElement === this.area) this.undo(event.inputType === "historyRedo");
    });
    this.#paint();
  }

  get text() {
    return this.area.value;
  }

  /** Set the text within the current undo step. The caret stays by its words, unless it is given. */
  set(text, cause = "other", caret) {
    const ends = [this.area.selectionStart, this.area.selectionEnd].map((end) => caret ?? movedOffset(this.text, text, end));
    const top = this.#view.scrollTop;
    this.area.value = text;
    this.area.setSelectionRange(...ends);
    this.#view.scrollTop = top;
    const first = this.#changed(cause);
    const isTyping = caret !== undefined || document.activeElement === this.area;
    if (cause === "slide") this.#reveal(first);
    else if (isTyping) this.#reveal(text.slice(0, ends[1]).split("\n").length - 1);
  }

  /** Set the text as a new undo step. */
  replace(text, { base = this.base, caret } = {}) {
    this.checkpoint();
    this.base = base;
    this.set(text, "other", caret);
  }

  /** Start a new undo step, which leads back to the present text, as it was last painted. */
  checkpoint() {
    const [text, last] = [this.#lines.join("\n"), this.#past.at(-1)];
    if (last?.text !== text || last.base !== this.base) this.#past.push({ text, base: this.base });
    this.#future = [];
    this.#typedAt = 0;
  }

  canUndo(forwards = false) {
    return (forwards ? this.#future : this.#past).some(({ text }) => text !== this.text);
  }

  undo(forwards = false) {
    if (!this.canUndo(forwards)) return;
    const [from, to] = forwards ? [this.#future, this.#past] : [this.#past, this.#future];
    while (from.at(-1).text === this.text) from.pop();
    to.push({ text: this.text, base: this.base });
    const { text, base } = from.pop();
    [this.base, this.#typedAt] = [base, 0];
    this.set(text, "undo", text.length - sharedEnds(this.text, text)[1]);
  }

  /** `marks` are pairs of a line, from 1, and a level. The first for a line wins. */
  mark(marks) {
    for (const line of this.#copy.querySelectorAll("[data-level]")) delete line.dataset.level;
    for (const [line, level] of marks.toReversed()) this.#copy.children[line - 1]?.setAttribute("data-level", level);
  }

  goTo(line, column = 1) {
    const before = this.#lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
    const offset = before + [...(this.#lines[line - 1] ?? "")].slice(0, column - 1).join("").length;
    this.area.setSelectionRange(offset, offset);
    this.area.focus({ preventScroll: true });
    this.#copy.children[line - 1]?.scrollIntoView({ block: "nearest" });
  }

  /** Where the character at an offset stands on the screen. */
  boxAt(offset) {
    const before = this.text.slice(0, offset).split("\n");
    const line = this.#copy.children[before.length - 1];
    const nodes = document.createTreeWalker(line, NodeFilter.SHOW_TEXT);
    const range = new Range();
    for (let column = before.at(-1).length; nodes.nextNode(); column -= nodes.currentNode.length) {
      if (column > nodes.currentNode.length || !nodes.currentNode.length) continue;
      range.setStart(nodes.currentNode, column);
      return range.getClientRects()[0] ?? line.getBoundingClientRect();
    }
    return line.getBoundingClientRect();
  }

  /** The rules matter more than the declarations above them. */
  revealFirstDecision() {
    const heading = this.#copy.children[this.#lines.findIndex((line) => /^\s*decide\b/.test(line))];
    if (heading?.offsetTop > this.#view.clientHeight * 0.6) this.#view.scrollTop = heading.offsetTop - 8;
  }

  /** Scroll the editor alone: the page must hold still under a drag. */
  #reveal(index) {
    const [line, view] = [this.#copy.children[index], this.#view];
    if (line && (line.offsetTop < view.scrollTop || line.offsetTop + line.offsetHeight > view.scrollTop + view.clientHeight)) {
      view.scrollTop = line.offsetTop - view.clientHeight / 3;
    }
  }

  #changed(cause) {
    const first = this.#paint();
    this.dispatchEvent(new CustomEvent("change", { detail: cause }));
    return first;
  }

  /** Redraw the lines that changed, and return the index of the first. */
  #paint() {
    const [old, lines] = [this.#lines, this.text.split("\n")];
    const [head, tail] = sharedEnds(old, lines);
    const fresh = new DocumentFragment();
    for (const line of lines.slice(head, lines.length - tail)) fresh.append(highlighted(line));
    for (const line of [...this.#copy.children].slice(head, old.length - tail)) line.remove();
    this.#copy.insertBefore(fresh, this.#copy.children[head] ?? null);
    this.#lines = lines;
    return head;
  }
}

export const editor = new Editor();
