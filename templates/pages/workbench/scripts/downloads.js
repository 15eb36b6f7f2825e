// The Download menu, and any other button with `data-download`.

import { $, element } from "./dom.js";
import { editor } from "./editor.js";
import { notify, notifyError } from "./messages.js";
import { controls } from "./results.js";
import { ask } from "./server.js";

const menu = $("#downloads");

async function download(form) {
  const request = { text: editor.text, saved: editor.base.text, controls, form, dialect: $(`#dialect-${form}`)?.value || null };
  const { name, text, warning } = await ask("download", request).catch((error) => {
    if (form !== "rules") throw error;
    // The text can always be had, with errors in it or with no server.
    return { name: document.body.dataset.name, text: editor.text, warning: "This is the text as you typed it. It could not be checked or counted." };
  });
  const link = element("a", { download: name, href: URL.createObjectURL(new Blob([text])) });
  link.click();
  URL.revokeObjectURL(link.href);
  if (warning) notify(warning);
}

document.addEventListener("click", ({ target }) => {
  const form = target.closest("[data-download]")?.dataset.download;
  if (form || !menu.contains(target)) menu.open = false;
  if (form) download(form).catch(notifyError);
});

document.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape" || !menu.open) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});
