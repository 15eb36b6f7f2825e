// The list of completions at the caret.

import { candidates } from "./candidates.js";
import { $, element } from "./dom.js";
import { editor } from "./editor.js";
import { shown } from "./results.js";
import { ask } from "./server.js";

const list = $("#completions");
let [columns, declared] = [new Map(), new Map()];
let [offered, chosen] = [{ typed: "", items: [] }, 0];

// Without the columns, the file's own names are still completed.
ask("columns").then((words) => (columns = new Map(Object.entries(words))), () => {});
document.addEventListener("view", () => shown.view.words && (declared = new Map(Object.entries(shown.view.words))));

function allWords() {
  const words = new Map(columns);
  for (const [name, word] of declared) {
    words.set(name, { ...word, values: [...new Set([...word.values, ...(columns.get(name)?.values ?? [])])] });
  }
  return words;
}

function open(isAsked = false) {
  const caret = editor.area.selectionStart;
  offered = candidates(editor.text.slice(0, caret), allWords(), isAsked);
  list.hidden = !offered.items.length;
  if (list.hidden) return close();
  const option = ([text, kind], at) => element("li", { id: `completion-${at}`, role: "option" }, text, element("small", {}, kind));
  list.replaceChildren(...offered.items.map(option));
  const box = editor.boxAt(caret - offered.typed.length);
  const fitsBelow = box.bottom + list.offsetHeight + 8 < innerHeight;
  list.style.left = `${Math.max(8, Math.min(box.left - 13, innerWidth - list.offsetWidth - 8))}px`;
  list.style.top = `${fitsBelow ? box.bottom + 4 : box.top - list.offsetHeight - 4}px`;
  choose(0);
}

function close() {
  list.hidden = true;
  editor.area.removeAttribute("aria-activedescendant");
}

function choose(at) {
  chosen = (at + list.children.length) % list.children.length;
  for (const [index, item] of [...list.children].entries()) item.ariaSelected = String(index === chosen);
  list.children[chosen].scrollIntoView({ block: "nearest" });
  editor.area.setAttribute("aria-activedescendant", list.children[chosen].id);
}

function accept() {
  const [text, caret, [word]] = [editor.text, editor.area.selectionStart, offered.items[chosen]];
  const rest = offered.typed.startsWith('"') ? /^[^"\s]*"/ : /^[\p{L}\d_]*/u; // of the word that the caret is in
  const start = caret - offered.typed.length;
  editor.replace(text.slice(0, start) + word + text.slice(caret).replace(rest, ""), { caret: start + word.length });
  close();
}

editor.area.addEventListener("input", (event) => (event.inputType === "insertText" || !list.hidden ? open() : close()));
editor.addEventListener("change", ({ detail }) => detail === "undo" && close());
for (const type of ["blur", "pointerdown", "wheel"]) editor.area.addEventListener(type, close, { passive: true });

editor.area.addEventListener("keydown", (event) => {
  if (event.key === " " && event.ctrlKey) open(true);
  else if (list.hidden || event.isComposing) return;
  else if (event.key === "ArrowDown" || event.key === "ArrowUp") choose(chosen + (event.key === "ArrowUp" ? -1 : 1));
  else if (event.key === "Enter" || event.key === "Tab") accept();
  else return /^(Escape|Arrow|Home|End|Page)/.test(event.key) && close();
  event.preventDefault();
});

list.addEventListener("mousedown", (event) => {
  event.preventDefault(); // the editor keeps the focus
  const item = event.target.closest("li");
  if (!item) return;
  chosen = [...list.children].indexOf(item);
  accept();
});
