// The start page: each step sends the form, and shows what comes back.

import { $ } from "./dom.js";
import { ask } from "./server.js";

const form = $("form");
let latest = 0; // only the answer to the latest step is shown

async function step(action, working, show, more = {}) {
  const [turn, fields] = [++latest, new FormData(form)];
  const body = { ...Object.fromEntries(fields), ignore: fields.getAll("ignore"), ...more };
  setWorking(working);
  $("#error").hidden = true;
  try {
    const { html } = await ask(`start/${action}`, body);
    if (turn === latest) show(html);
  } catch (error) {
    if (turn !== latest) return;
    const textContent = error.isOffline ? "The workbench has stopped. Start rulegen serve again, and open its address." : error.message;
    Object.assign($("#error"), { textContent, hidden: false }).scrollIntoView({ block: "nearest" });
  }
  if (turn === latest) setWorking("");
}

function setWorking(textContent) {
  Object.assign($("#working"), { textContent, hidden: !textContent });
  form.ariaBusy = String(Boolean(textContent));
  for (const button of document.querySelectorAll("button")) button.disabled = Boolean(textContent);
}

function askForGoals() {
  $("#rest").hidden = true;
  for (const box of document.querySelectorAll("[name=ignore]")) box.parentElement.hidden = box.value === $("#target").value;
  if (!$("#target").value) return;
  step("goals", "Reading the table…", (html) => {
    $("#goals").innerHTML = html;
    $("#rest").hidden = false;
  });
}

// The choices belong to the form as it was sent.
form.addEventListener("input", ({ target }) => {
  latest++;
  setWorking("");
  $("#picking").hidden = true;
  if (target.type === "number") document.getElementById(target.name).checked = true;
  if (target.name === "target") $("#goals").replaceChildren();
  if (target.name === "target" || target.name === "kind") askForGoals();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  step("choices", "Learning with each method, and measuring it on rows that it has not seen…", (html) => {
    $("#choices").innerHTML = html;
    $("#picking").hidden = false;
    $("#picking").scrollIntoView();
  });
});

$("#choices").addEventListener("click", ({ target }) => {
  if (!target.dataset.choice) return;
  const more = { choice: JSON.parse(target.dataset.choice), file_name: $("#file_name").value };
  step("open", "Learning the rules…", () => location.reload(), more);
});

askForGoals();
