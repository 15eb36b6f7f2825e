// Sends the text and the controls' settings to the server, and shows the HTML that comes back.
// Nothing here evaluates a rule.

import { Editor } from "./editor.js";

const $ = (selector) => document.querySelector(selector);
const TYPING = 60; // milliseconds of quiet before the figures are asked for
const CHECKING = 400; // and before the findings, which can take much longer
const DAY = 86_400_000;

const editor = new Editor($("#text"), $("#copy"), () => edited(TYPING));
const state = { tab: "rules", linked: true, number: null, row: null, case: {} };
let file = { text: editor.text, version: document.body.dataset.version };
let isValid = true;
let drag = null; // the handle being dragged
let slide = null; // the move that the server has yet to put into the text
let [isAsking, isOutdated] = [false, false];
let typingTimer, checkingTimer;

async function ask(path, body) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, request).catch(() => {
    throw new Error("The workbench does not answer. If rulegen serve has stopped, copy your text before you close this page.");
  });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response.json();
}

function notify(message, isConflict = false) {
  $("#message span").textContent = message;
  $("#message").hidden = !message;
  $("#reload").hidden = !isConflict;
}

const reporting = (action) => (event) => action(event).catch((error) => notify(error.message, error.status === 409));

function showStatus() {
  const isEdited = editor.text !== file.text;
  $("#status").textContent = !isValid ? "Has errors" : isEdited ? "Unsaved changes" : "Saved";
  $("#status").className = !isValid ? "bad" : isEdited ? "edited" : "";
  $("#save").disabled = !isValid;
  $("#revert").disabled = !isEdited;
  document.body.classList.toggle("invalid", !isValid);
}

function edited(delay = 0) {
  slide = null;
  showStatus();
  clearTimeout(typingTimer);
  clearTimeout(checkingTimer);
  typingTimer = setTimeout(refresh, delay);
}

/** One request at a time: whatever changes meanwhile goes in the next. */
async function refresh() {
  isOutdated = true;
  if (isAsking) return;
  isAsking = true;
  $("#results").ariaBusy = "true";
  while (isOutdated) {
    isOutdated = false;
    await reporting(update)();
  }
  isAsking = false;
  $("#results").ariaBusy = "false";
}

async function update() {
  const [text, move, tab] = [editor.text, slide, state.tab];
  const axis = drag && [drag.low, drag.high];
  const view = await ask("view", { text: move?.text ?? text, slide: move?.knob, saved: file.text, controls: { ...state, axis } });
  if (slide === move) slide = null;
  if (editor.text !== text) return;
  if (move) editor.text = view.text;
  const wasInvalid = !isValid;
  isValid = !view.problems;
  showStatus();
  clearTimeout(checkingTimer);
  if (!isValid) return showProblems(view.problems);
  if (wasInvalid) showProblems("");
  checkingTimer = setTimeout(reporting(check), CHECKING);
  $("#figures").innerHTML = view.figures;
  if (tab === state.tab) showPanel(view.panel);
}

let checked = null;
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
  $("#problems").innerHTML = html;
  const items = [...document.querySelectorAll("#problems li[data-line]")];
  editor.mark(items.map((item) => [item.dataset.line, item.dataset.level]));
}

function showPanel(html) {
  const [panel, focused] = [$("#panel"), document.activeElement];
  const fresh = Object.assign(document.createElement("div"), { innerHTML: html });
  // A form that is being filled in stays, with its caret and its open list.
  const answer = fresh.querySelector("#case + #answer");
  if (answer && focused.closest("#case")) return $("#answer").replaceWith(answer);
  const hadFocus = panel.contains(focused);
  panel.replaceChildren(fresh);
  if (hadFocus) document.getElementById(focused.id)?.focus({ preventScroll: true });
}

function openTab(tab) {
  state.tab = tab;
  for (const button of document.querySelectorAll("[role=tab]")) button.ariaSelected = button.dataset.tab === tab;
  refresh();
}

// The simulator. Every move of one gesture applies to the text as it was when the gesture began.

function grip(handle) {
  const frame = handle.closest(".frame");
  const { low, high } = frame.dataset;
  const { knob, name, step, days } = handle.dataset;
  if (knob) editor.checkpoint();
  const box = frame.getBoundingClientRect();
  return { id: handle.id, text: editor.text, knob, name, box, low: +low, high: +high, step: +step, isDate: days !== undefined };
}

function moveTo(held, wanted) {
  const inside = Math.min(Math.max(wanted, held.low), held.high);
  const value = +(Math.round(inside / held.step) * held.step).toPrecision(15);
  if (value === held.value) return;
  held.value = value;
  const { text, name, knob, step } = held;
  if (knob) slide = { text, knob: { name, literal: +knob, value, step, linked: state.linked } };
  else state.case = { ...state.case, [name]: held.isDate ? new Date(value * DAY).toISOString().slice(0, 10) : String(value) };
  refresh();
}

function offsetFrom(handle, { clientX }) {
  const { left, width } = handle.getBoundingClientRect();
  return clientX - left - width / 2;
}

/** Handles may overlap, and the one beneath must be within reach too. */
function nearestHandle(event) {
  const handles = document.elementsFromPoint(event.clientX, event.clientY).filter((each) => each.role === "slider");
  return handles.sort((a, b) => Math.abs(offsetFrom(a, event)) - Math.abs(offsetFrom(b, event)))[0];
}

$("#panel").addEventListener("pointerdown", (event) => {
  const handle = nearestHandle(event);
  if (!handle || !isValid || event.button) return;
  event.preventDefault();
  handle.focus({ preventScroll: true });
  drag = grip(handle);
  drag.offset = offsetFrom(handle, event);
  // The handle is replaced with every answer, so the panel holds the pointer.
  $("#panel").setPointerCapture(event.pointerId);
});

$("#panel").addEventListener("pointermove", (event) => {
  if (drag) moveTo(drag, drag.low + ((event.clientX - drag.offset - drag.box.left) / drag.box.width) * (drag.high - drag.low));
});

$("#panel").addEventListener("lostpointercapture", () => (drag = null));

let nudged = null;
$("#panel").addEventListener("keydown", (event) => {
  const steps = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10 }[event.key];
  if (!steps || event.target.role !== "slider" || !isValid) return;
  event.preventDefault();
  // Keys that come faster than the answers add up.
  if (!isAsking || nudged?.id !== event.target.id) nudged = { ...grip(event.target), value: +event.target.ariaValueNow };
  moveTo(nudged, nudged.value + steps * nudged.step);
});

// The other controls.

$("#panel").addEventListener("input", ({ target }) => {
  if (target.closest("#case")) state.case = { ...state.case, [target.dataset.name]: target.value };
  else if (target.id === "number") state.number = target.value;
  else if (target.id === "linked") state.linked = target.checked;
  else return;
  refresh();
});

$("#panel").addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.id === "pick") tryRow($("#row").valueAsNumber);
});

function tryRow(row) {
  Object.assign(state, { row, case: {} });
  openTab("case");
}

document.addEventListener("click", ({ target }) => {
  const { tab, row, line, column } = target.closest("[data-tab], [data-row], [data-line]")?.dataset ?? {};
  if (tab) openTab(tab);
  if (row) tryRow(+row);
  if (line) editor.goTo(+line, +(column ?? 1));
  if (!target.closest("#downloads")) $("#downloads").open = false;
});

function setText(text) {
  editor.checkpoint();
  editor.text = text;
  edited();
}

const save = reporting(async () => {
  const text = editor.text;
  const { message, ...saved } = await ask("save", { text, version: file.version });
  file = saved;
  notify(message);
  // What was typed while the file was being written is kept.
  if (editor.text === text) setText(saved.text);
  else edited();
});

$("#save").addEventListener("click", save);
$("#revert").addEventListener("click", () => setText(file.text));
$("#undo").addEventListener("click", () => editor.undo());
$("#dismiss").addEventListener("click", () => notify(""));

$("#reload").addEventListener("click", reporting(async () => {
  file = await ask("load", {});
  setText(file.text);
  notify("Loaded the file as it is on disk. Undo brings your text back.");
}));

for (const button of document.querySelectorAll("[data-form]")) {
  button.addEventListener("click", reporting(async () => {
    $("#downloads").open = false;
    const { name, text } = await ask("download", { text: editor.text, form: button.dataset.form, dialect: $("#dialect").value || null });
    const link = Object.assign(document.createElement("a"), { download: name, href: URL.createObjectURL(new Blob([text])) });
    link.click();
    URL.revokeObjectURL(link.href);
  }));
}

document.addEventListener("keydown", (event) => {
  const key = (event.ctrlKey || event.metaKey) && !event.altKey && event.key.toLowerCase();
  const isUndo = (key === "z" || key === "y") && !event.target.matches("input:not([type=checkbox])");
  if (key === "s") save();
  else if (isUndo) editor.undo(key === "y" || event.shiftKey);
  else return;
  event.preventDefault();
});

addEventListener("beforeunload", (event) => editor.text !== file.text && event.preventDefault());

refresh();
