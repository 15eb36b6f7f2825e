// Save, undo and revert; settle a conflict with the file on disk; and keep an unsaved draft in the browser.

import { $ } from "./dom.js";
import { editor } from "./editor.js";
import { notify, notifyError } from "./messages.js";
import { failed, shown } from "./results.js";
import { ask } from "./server.js";

const DRAFT = `rulegen draft ${document.body.dataset.key}`;
let newest = editor.base; // the latest version of the file that this page has seen
let [isSaving, hasDraft] = [false, false];

const isEdited = () => editor.text !== newest.text;

function showStatus() {
  const trouble = { invalid: "Has errors", failed: "Not up to date" }[shown.state];
  $("#status").textContent = trouble ?? (isEdited() ? "Unsaved changes" : "Saved");
  $("#status").className = trouble ? "bad" : isEdited() ? "edited" : "";
  $("#save").disabled = shown.state === "invalid";
  $("#revert").disabled = !isEdited();
  $("#undo").disabled = !editor.canUndo();
  $("#redo").disabled = !editor.canUndo(true);
}

function keepDraft() {
  try {
    if (isEdited()) localStorage.setItem(DRAFT, JSON.stringify({ text: editor.text, base: editor.base }));
    else if (hasDraft) localStorage.removeItem(DRAFT);
    hasDraft = isEdited();
  } catch {
    // Storage is full or switched off. Leaving the page still asks first.
  }
}

export function restoreDraft() {
  let draft;
  try {
    draft = JSON.parse(localStorage.getItem(DRAFT));
  } catch {
    return;
  }
  if (!draft || draft.text === editor.text) return;
  if (draft.base.version === newest.version) {
    editor.replace(draft.text);
    return notify("Your unsaved changes from last time are back.", { "Discard them": revert });
  }
  notify("There are unsaved changes from last time, but the file has changed since.", {
    "Bring them back": () => editor.replace(draft.text, { base: draft.base }),
    "Discard them": () => localStorage.removeItem(DRAFT),
  });
}

function revert() {
  editor.replace(newest.text, { base: newest });
}

async function save() {
  if (isSaving || shown.state === "invalid" || $("#conflict").open) return;
  const { text, base } = editor;
  isSaving = true;
  try {
    const answer = await ask("save", { text, base: base.text, version: base.version });
    if (answer.conflict) return showConflict(answer);
    // Earlier undo steps share this object, since a page's own save is no conflict for them.
    newest = Object.assign(base, answer.file);
    notify(answer.message);
    // What was typed while the file was being written is kept.
    editor.set(editor.text === text ? newest.text : editor.text);
  } catch (error) {
    (error.isOffline ? failed : notifyError)(error);
  } finally {
    isSaving = false;
  }
}

function showConflict({ conflict, file, merged }) {
  const dialog = Object.assign($("#conflict"), { innerHTML: conflict, returnValue: "" });
  newest = file;
  dialog.onclose = () => {
    const mine = editor.text;
    if (dialog.returnValue) revert();
    if (dialog.returnValue === "merge") {
      editor.replace(merged);
      notify("Both sets of changes are now in the editor. Look them over, then save.");
    } else if (dialog.returnValue === "mine") {
      editor.replace(mine);
      save();
    }
  };
  dialog.showModal();
}

editor.addEventListener("change", () => (showStatus(), keepDraft()));
document.addEventListener("view", showStatus);
$("#save").addEventListener("click", save);
$("#revert").addEventListener("click", revert);
$("#undo").addEventListener("click", () => editor.undo());
$("#redo").addEventListener("click", () => editor.undo(true));

document.addEventListener("keydown", (event) => {
  const key = (event.ctrlKey || event.metaKey) && !event.altKey && event.key.toLowerCase();
  // Within another field, these keys belong to that field.
  const isUndo = (key === "z" || key === "y") && !event.target.closest("input, select, dialog");
  if (key === "s") save();
  else if (isUndo) editor.undo(key === "y" || event.shiftKey);
  else return;
  event.preventDefault();
});

addEventListener("beforeunload", (event) => isEdited() && event.preventDefault());
