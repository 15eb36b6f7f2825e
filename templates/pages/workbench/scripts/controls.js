// The tabs, and the fields, buttons and links within the panels.

import { $ } from "./dom.js";
import { editor } from "./editor.js";
import { controls, refresh } from "./results.js";

const tabs = [...document.querySelectorAll("[role=tab]")];

function change(settings) {
  Object.assign(controls, settings);
  for (const tab of tabs) {
    const isOpen = tab.dataset.tab === controls.tab;
    Object.assign(tab, { ariaSelected: String(isOpen), tabIndex: isOpen ? 0 : -1 });
  }
  refresh();
}

document.addEventListener("click", ({ target }) => {
  const { tab, set, line, column } = target.closest("[data-tab], [data-set], [data-line]")?.dataset ?? {};
  if (tab || set) change({ ...(tab && { tab }), ...JSON.parse(set ?? "{}") });
  if (line) editor.goTo(+line, +(column ?? 1));
});

$("[role=tablist]").addEventListener("keydown", (event) => {
  const at = tabs.indexOf(event.target);
  const wanted = { ArrowLeft: at - 1, ArrowRight: (at + 1) % tabs.length, Home: 0, End: -1 }[event.key];
  if (wanted === undefined) return;
  event.preventDefault();
  tabs.at(wanted).focus();
  tabs.at(wanted).click();
});

$("#results").addEventListener("input", ({ target }) => {
  if (target.dataset.input) change({ case: { ...controls.case, [target.dataset.input]: target.value } });
  else if (target.name) change({ [target.name]: target.type === "checkbox" ? target.checked : target.value });
});

$("#results").addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.id === "pick") change({ row: $("#row").valueAsNumber, case: {} });
});

// Another edit moves other rows, so their list starts afresh.
editor.addEventListener("change", () => controls.rows !== "wrong" && Object.assign(controls, { move: null, page: 0 }));
