// Move a handle by pointer or by keys. The server puts its value into the text.

import { $ } from "./dom.js";
import { editor } from "./editor.js";
import { controls, refresh, shown, slideTo } from "./results.js";

const KEY_STEPS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10 };
const SNAP = 3; // pixels within which a dragged handle takes a value that it once had
const AS_TEXT = {
  date: (days) => new Date(days * 86_400_000).toISOString().slice(0, 10),
  datetime: (seconds) => new Date(seconds * 1000).toISOString().slice(0, 19),
  time: (seconds) => new Date(Math.min(seconds, 86_399) * 1000).toISOString().slice(11, 19),
};

const panel = $("#panel");
let typed = editor.text; // the text before any sliding, which settles what moves together
let firstValues = new Map(); // of each handle in that text
let [held, isDragging] = [null, false];

editor.addEventListener("change", ({ detail }) => {
  if (detail !== "slide") [typed, firstValues, held] = [editor.text, new Map(), null];
});

const isCurrent = () => shown.state === "valid" && shown.asked === editor.text;

function grip(handle) {
  const frame = handle.closest(".frame");
  const { quantity, literal, input, type, step, stops } = handle.dataset;
  const [key, value] = [`${quantity ?? input} ${handle.id}`, +handle.getAttribute("aria-valuenow")];
  if (!firstValues.has(key)) firstValues.set(key, value);
  if (literal) editor.checkpoint();
  return {
    ...{ handle, quantity, literal, input, type, value, step: +step, low: +frame.dataset.low, high: +frame.dataset.high },
    box: frame.getBoundingClientRect(),
    stops: [firstValues.get(key), ...JSON.parse(stops ?? "[]")],
  };
}

const onGrid = (value, round = Math.round) => +(round(+(value / held.step).toPrecision(12)) * held.step).toPrecision(15);

function moveTo(wanted) {
  const value = Math.min(Math.max(wanted, held.low), held.high);
  if (value === held.value) return;
  held.value = value;
  const { quantity, literal, input, type, step } = held;
  if (literal) return slideTo({ typed, quantity, literal: +literal, value, step, linked: controls.linked });
  controls.case = { ...controls.case, [input]: (AS_TEXT[type] ?? String)(value) };
  refresh();
}

function offsetFrom(handle, { clientX }) {
  const { left, width } = handle.getBoundingClientRect();
  return clientX - left - width / 2;
}

/** Handles may overlap, and the one beneath must be within reach too. The tried case's long line comes last. */
function nearestHandle(event) {
  const distance = (handle) => Math.abs(offsetFrom(handle, event)) + (handle.id === "probe" ? 100 : 0);
  const handles = document.elementsFromPoint(event.clientX, event.clientY).filter((each) => each.role === "slider");
  return handles.sort((a, b) => distance(a) - distance(b))[0];
}

panel.addEventListener("pointerdown", (event) => {
  const handle = nearestHandle(event);
  if (!handle || !isCurrent() || event.button) return;
  event.preventDefault();
  handle.focus({ preventScroll: true });
  held = { ...grip(handle), offset: offsetFrom(handle, event) };
  [isDragging, controls.axis] = [true, [held.low, held.high]];
  panel.setPointerCapture(event.pointerId);
});

panel.addEventListener("pointermove", (event) => {
  if (!isDragging || !held) return;
  const perPixel = (held.high - held.low) / held.box.width;
  const wanted = held.low + (event.clientX - held.offset - held.box.left) * perPixel;
  const reach = Math.max(SNAP * perPixel, held.step / 2);
  moveTo(held.stops.find((stop) => Math.abs(stop - wanted) <= reach) ?? onGrid(wanted));
});

panel.addEventListener("lostpointercapture", () => ([held, isDragging, controls.axis] = [null, false, null]));
panel.addEventListener("focusout", () => isDragging || (held = null));

panel.addEventListener("keydown", (event) => {
  const steps = KEY_STEPS[event.key];
  if (!steps || event.target.role !== "slider" || !isCurrent()) return;
  event.preventDefault();
  // Keys that come faster than the answers add up.
  if (held?.handle !== event.target) held = grip(event.target);
  else if ($("#results").ariaBusy === "false") held.value = +event.target.getAttribute("aria-valuenow");
  const next = onGrid(held.value + steps * held.step, steps > 0 ? Math.floor : Math.ceil);
  const passed = held.stops.filter((stop) => (stop - held.value) * (stop - next) < 0);
  moveTo((steps > 0 ? Math.min : Math.max)(next, ...passed));
});
