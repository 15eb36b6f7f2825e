// Which names or values can complete the text before the caret.

const NAME = String.raw`(\x60[^\x60]*\x60|[\p{L}_][\p{L}\d_]*)`;
const VALUE = String.raw`("[^"]*|[\p{L}\d_]*)$`;
const LISTED = String.raw`(?:(?:"[^"]*"|\d+)\s*,\s*)*`;
const AFTER_TEST = new RegExp(String.raw`${NAME}(?:\s*[!<>]?=\s*|\s*[<>]\s*|\s+(?:not\s+)?in\s*\{\s*${LISTED})${VALUE}`, "u");
const AFTER_THEN = new RegExp(String.raw`\b(?:then|else|for)\s+${VALUE}`, "u");
const AFTER_IS = new RegExp(String.raw`${NAME}\s+is\s+(?:not\s+)?([\p{L}\d_]*)$`, "u");
const IN_NAME = /(?<![\p{L}\d_.`"])(`[^`]*|[\p{L}_][\p{L}\d_]*|)$/u;
const NO_NAME = /\b(rule|let|decide|by)\s+\S*$/;
const IN_PROSE = /^(?:"(?:[^"\\]|\\.)*"|`[^`]*`|[^"`#])*(#|"(?:[^"\\]|\\.)*$)/;
const DECISION = new RegExp(String.raw`^\s*decide\s+${NAME}`, "gmu");
const SHORT_WORDS = /^(if|in|is|or|and|not|then|else|for|to|by|rule|let|start)$/;
const PHRASES = ["because", "contains", "starts with", "ends with"];
const MOST = 50;

/** `words` maps each name to its kind, values and terms. Gives the part that was typed, and pairs of a text and its kind. */
export function candidates(before, words, isAsked) {
  const line = before.slice(before.lastIndexOf("\n") + 1);
  const prose = line.match(IN_PROSE)?.[1];
  const offer = (typed, texts, kind = "") => ({ typed, items: matches(typed, (texts ?? []).map((text) => [text, kind])) });
  let match;
  if (prose === "#") return offer("");
  if ((match = line.match(AFTER_THEN))) {
    const labels = words.get([...before.matchAll(DECISION)].at(-1)?.[1])?.values;
    if (labels?.length) return offer(match[1], labels);
  }
  if ((match = line.match(AFTER_TEST)) && words.get(match[1])?.values.length) return offer(match[2], words.get(match[1]).values);
  if (prose || NO_NAME.test(line)) return offer("");
  if ((match = line.match(AFTER_IS))) return offer(match[2], [...(words.get(match[1])?.terms ?? []), "missing"]);
  const typed = line.match(IN_NAME)?.[1] ?? "";
  if (!isAsked && (!typed || SHORT_WORDS.test(typed))) return offer("");
  const names = [...words].map(([name, { kind }]) => [name, kind]);
  return { typed, items: matches(typed, [...names, ...(typed.length > 1 ? PHRASES.map((each) => [each, ""]) : [])]) };
}

/** Those that start with what was typed, then those that contain it. None, once one is typed in full. */
function matches(typed, items) {
  if (items.some(([text]) => text === typed)) return [];
  const bare = (text) => text.replace(/^["`]/, "").toLowerCase();
  const places = items.map((item) => [item, bare(item[0]).indexOf(bare(typed))]);
  const starting = places.filter(([, place]) => place === 0);
  const containing = places.filter(([, place]) => place > 0 && bare(typed).length > 2);
  return [...starting, ...containing].slice(0, MOST).map(([item]) => item);
}
