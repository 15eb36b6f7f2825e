// The banner at the top, and the passing note beneath the editor.

import { $, element } from "./dom.js";

const NOTE_TIME = 5000;
let isError = false;
let noteTimer;

/** `actions` maps a button's title to what it does. */
export function notify(message, actions = {}) {
  const button = (className, title, action) => element("button", { className, onclick: () => (notify(""), action?.()) }, title);
  const buttons = Object.entries(actions).map(([title, action]) => button("button", title, action));
  $("#message").replaceChildren(element("span", {}, message), ...buttons, button("link", "Dismiss"));
  $("#message").hidden = !message;
  isError = false;
}

export function notifyError(error, actions) {
  notify(error.message, actions);
  isError = true;
}

export function clearError() {
  if (isError) notify("");
}

export function note(message) {
  Object.assign($("#note"), { textContent: message, hidden: false });
  clearTimeout(noteTimer);
  noteTimer = setTimeout(() => ($("#note").hidden = true), NOTE_TIME);
}
