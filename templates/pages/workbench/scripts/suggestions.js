// The search for suggestions is too slow for every keystroke, so it is asked for once the text is at rest.

import { $ } from "./dom.js";
import { editor } from "./editor.js";
import { controls, failed, refresh, shown } from "./results.js";
import { ask } from "./server.js";

const REST = 250; // milliseconds
let timer;

document.addEventListener("view", () => {
  clearTimeout(timer);
  if (!$("#searching") || shown.state !== "valid") return;
  timer = setTimeout(() => {
    if (shown.asked === editor.text) ask("suggest", { text: editor.text, controls }).then(refresh, failed);
  }, REST);
});
