// Send the text and the controls' settings to the server, and show the figures, the panel and the findings that come back.

import { $, update } from "./dom.js";
import { editor } from "./editor.js";
import { clearError, notifyError } from "./messages.js";
import { ask } from "./server.js";

const TYPING = 40; // milliseconds of quiet before the figures are asked for
const CHECKING = 300; // and before the findings, which can take much longer

/** The fields of `Controls` in panels.py that differ from their defaults. */
export const controls = { tab: "rules", linked: true, case: {} };
/** The last answer. `asked` is the text that it is about, and `state` is "valid", "invalid" or "failed". */
export const shown = { asked: null, view: {}, state: "valid" };

let slide = null; // the move of a handle that the server has yet to put into the text
let [isAsking, isOutdated] = [false, false];
let [checked, typingTimer, checkingTimer] = [null];

editor.addEventListener("change", ({ detail }) => {
  if (detail === "slide") return;
  slide = null;
  $("#results").ariaBusy = "true";
  clearTimeout(typingTimer);
  clearTimeout(checkingTimer);
  typingTimer = setTimeout(refresh, detail === "typing" ? TYPING : 0);
});

export function slideTo(move) {
  slide = move;
  refresh();
}

/** One request at a time: whatever changes meanwhile goes in the next. A "view" event follows each answer. */
export async function refresh() {
  isOutdated = true;
  if (isAsking) return;
  isAsking = true;
  $("#results").ariaBusy = "true";
  while (isOutdated) {
    isOutdated = false;
    await askForView().catch(failed);
    document.body.classList.toggle("outdated", shown.state !== "valid");
    document.dispatchEvent(new Event("view"));
  }
  isAsking = false;
  $("#results").ariaBusy = String(shown.asked !== editor.text && shown.state !== "failed");
}

export function failed(error) {
  Object.assign(shown, { asked: null, state: "failed" });
  document.body.classList.add("outdated");
  $("#panel > div")?.classList.remove("current");
  notifyError(error, { "Try again": refresh });
  document.dispatchEvent(new Event("view"));
}

async function askForView() {
  const [text, move, tab] = [editor.text, slide, controls.tab];
  const view = await ask("view", { text, slide: move, saved: editor.base.text, controls });
  if (slide === move) slide = null;
  if (editor.text !== text) return;
  const wasValid = shown.state === "valid";
  if (move) editor.set(view.text, "slide");
  Object.assign(shown, { asked: editor.text, view, state: view.problems ? "invalid" : "valid" });
  clearError();
  clearTimeout(checkingTimer);
  if (view.problems || !wasValid) showProblems(view.problems ?? "");
  if (!view.problems) checkingTimer = setTimeout(() => check().catch(failed), CHECKING);
  if (view.figures) update($("#figures"), view.figures);
  if (tab === controls.tab) showPanel(tab, view.panel);
}

function showPanel(tab, html) {
  const isOpen = $("#panel > div")?.id === `panel-${tab}`;
  if (!html && isOpen) return $("#panel > div").classList.remove("current");
  update($("#panel"), `<div id="panel-${tab}" class="current">${html ?? "<p>This needs rules with no errors.</p>"}</div>`);
  if (!isOpen) $("#panel").scrollTop = 0;
}

async function check() {
  const text = editor.text;
  if (text === checked) return;
  const { problems } = await ask("check", { text });
  if (!problems || text !== editor.text) return;
  showProblems(problems);
  checked = text;
}

function showProblems(html) {
  checked = null;
  update($("#problems"), html);
  $("#problems").sourceText = editor.text; // its fixes fit this text alone
  editor.mark([...document.querySelectorAll("[data-mark]")].map(({ dataset }) => [dataset.mark, dataset.level]));
}
