// Apply the edits that the server offers: any button with `data-edits`, and the declarations of columns.

import { edited } from "./changes.js";
import { $ } from "./dom.js";
import { editor } from "./editor.js";
import { note } from "./messages.js";
import { shown } from "./results.js";

let inputs = []; // of the last text that had no errors
let mayDeclare = false;

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-edits]");
  const isStale = shown.asked !== editor.text || (button?.closest("#problems") && $("#problems").sourceText !== editor.text);
  if (!button || isStale) return;
  const [text, caret] = edited(editor.text, JSON.parse(button.dataset.edits));
  editor.replace(text, { caret });
  editor.area.focus({ preventScroll: true });
});

editor.addEventListener("change", ({ detail }) => (mayDeclare = detail !== "undo"));

document.addEventListener("view", () => {
  const { words, declarations } = shown.view;
  if (words) inputs = Object.values(words).map((word) => word.input);
  // An input whose line was just deleted is not put back: its owner may be typing it again.
  if (!declarations || !mayDeclare || shown.asked !== editor.text || declarations.names.some((name) => inputs.includes(name))) return;
  editor.set(edited(editor.text, declarations.edits)[0]);
  note(`Declared ${declarations.names.join(", ")} at the top of the file.`);
});
