// Colour one line of .rules text.

import { element } from "./dom.js";

const KEYWORDS = `input let term decide rule if then else and or not in is missing true false by ask rises falls to weight because
  example gives counted on seal against start for cutoff monotone contains contain starts ends with does odds double every points`;
const TOKEN = new RegExp(
  String.raw`(?<comment>#.*)|(?<text>"(?:[^"\\]|\\.)*"?)|(?<counts>\[[^\]]*\]?)|\x60[^\x60]*\x60?` +
    String.raw`|(?<number>-?\d[\d.:eT-]*)|(?<keyword>(?:${KEYWORDS.split(/\s+/).join("|")})(?![\p{L}\d_]))|[\p{L}\d_]+`,
  "gu",
);

export function highlighted(text) {
  const line = element("div");
  let done = 0;
  for (const match of text.matchAll(TOKEN)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name]);
    if (!kind) continue;
    line.append(text.slice(done, match.index), element("span", { className: kind }, match[0]));
    done = match.index + match[0].length;
  }
  line.append(text.slice(done));
  return line;
}
