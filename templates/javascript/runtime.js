// The helpers that an exported module may carry, with a blank line between them.
// The readers give a cell the meaning that interpreter/cells.py gives it.

// Text that stands for a blank in any column but one of text, in lower case.
const BLANK_MARKS = new Set(["", "na", "n/a", "nan", "null", "?", "-"]);

const SPACE = /[\p{White_Space}\x1c-\x1f]/u;

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/;

// An ISO 8601 date, and what may follow it: a time, a fraction and a zone.
const ISO_DATE = /^(\d{4}-\d\d-\d\d)(?:.(\d.*))?$/su;
const ISO_TIME = /^(\d\d)(?:(:?)(\d\d)(?:\2(\d\d))?)?(?:[.,]\d+)?/;
const ISO_ZONE = /^( ?(Z|[+-]([01]\d|2[0-3])(:?\d\d){0,2}))?$/;

// A date or a time is a number too: its seconds since 1970, or since midnight.
const SECONDS_A_DAY = 86400;

/**
 * @template T
 * @param {Row} row
 * @param {string} column
 * @param {(cell: unknown) => T} reader
 */
function read(row, column, reader) {
  if (column in {} ? !Object.hasOwn(row, column) : !(column in row)) {
    throw new TypeError(`there is no column '${column}'`);
  }
  const cell = row[column];
  try {
    return reader(cell);
  } catch (error) {
    const shown = typeof cell === "string" ? `'${cell}'` : String(cell);
    const { message } = /** @type {Error} */ (error);
    throw new TypeError(
      `column '${column}' holds ${shown.slice(0, 80)}: ${message}`,
    );
  }
}

/** @param {unknown} cell */
function isBlank(cell) {
  return (cell ?? "") === "" || Number.isNaN(cell);
}

/**
 * Unlike trim(), this goes by Unicode's white space, as rulegen does.
 * @param {string} text
 */
function strip(text) {
  let [start, end] = [0, text.length];
  while (start < end && SPACE.test(text[start])) start++;
  while (start < end && SPACE.test(text[end - 1])) end--;
  return text.slice(start, end);
}

/**
 * The digits of every script come in runs from 0 to 9.
 * @param {string} digit
 */
function asciiDigit(digit) {
  const code = digit.codePointAt(0) ?? 0;
  let place = 0;
  while (/\p{Nd}/u.test(String.fromCodePoint(code - place - 1))) place++;
  return String(place % 10);
}

/**
 * A missing number is NaN, which fails every comparison but !==.
 * @param {unknown} cell
 */
function readNumber(cell) {
  if (typeof cell === "number" || typeof cell === "bigint") return Number(cell);
  if (isBlank(cell)) return NaN;
  if (typeof cell === "string") {
    const text = strip(cell).toLowerCase();
    if (BLANK_MARKS.has(text) || /^[+-]nan$/.test(text)) return NaN;
    if (/^[+-]?inf(inity)?$/.test(text)) {
      return text[0] === "-" ? -Infinity : Infinity;
    }
    const plain = text.replace(/(?![0-9])\p{Nd}/gu, asciiDigit);
    if (DECIMAL.test(plain)) return Number(plain);
  }
  throw new TypeError("not a number");
}

/**
 * Both 95 and "95%" are 95.
 * @param {unknown} cell
 */
function readPercent(cell) {
  const isText = typeof cell === "string";
  return readNumber(isText ? strip(cell).replace(/%$/, "") : cell);
}

/** @param {unknown} cell */
function readBoolean(cell) {
  const word = strip(String(cell)).toLowerCase();
  if (word === "true" || word === "false") return word === "true";
  const number = attempt(readNumber, cell);
  if (Number.isNaN(number)) return null;
  if (number === 0 || number === 1) return number === 1;
  throw new TypeError("not true or false");
}

/**
 * A timestamp as it is written, whatever its time zone, in whole seconds.
 * @param {unknown} cell
 */
function readDatetime(cell) {
  if (cell instanceof Date) {
    throw new TypeError("a Date's day depends on the zone, so pass ISO text");
  }
  const text = strip(String(cell));
  if (isBlank(cell) || BLANK_MARKS.has(text.toLowerCase())) return NaN;
  const [, day = "", rest = "00"] = ISO_DATE.exec(text) ?? [];
  const [time = "", hour, , minute, second] = ISO_TIME.exec(rest) ?? [];
  const iso = `${day}T${hour}:${minute ?? "00"}:${second ?? "00"}.000Z`;
  const moment = new Date(iso);
  const exists = moment.toJSON() === iso && day >= "0001";
  if (!exists || !ISO_ZONE.test(rest.slice(time.length))) {
    throw new TypeError("not a date such as 2024-01-31");
  }
  return moment.getTime() / 1000;
}

/** @param {unknown} cell */
function readDate(cell) {
  return midnight(readDatetime(cell));
}

/**
 * A time of day, or that of a timestamp.
 * @param {unknown} cell
 */
function readTime(cell) {
  const text = strip(String(cell));
  const time = text[1] === ":" ? `0${text}` : text;
  const dated = time[2] === ":" ? `2000-01-01T${time}` : cell;
  const seconds = attempt(readDatetime, dated);
  if (seconds === undefined || !(text.includes(":") || Number.isNaN(seconds))) {
    throw new TypeError("not a time such as 18:00");
  }
  return seconds - midnight(seconds);
}

/**
 * What a reader makes of a cell, or undefined if it refuses the cell.
 * @template T
 * @param {(cell: unknown) => T} reader
 * @param {unknown} cell
 */
function attempt(reader, cell) {
  try {
    return reader(cell);
  } catch {
    return undefined;
  }
}

/**
 * Unicode's case folding. Going through upper case gives that for all but the
 * dotless i, the final sigma and Cherokee.
 * @param {string} text
 */
function caseFold(text) {
  return text
    .replace(/[^\u0131]+/g, (s) => s.toLowerCase().toUpperCase().toLowerCase())
    .replaceAll("\u03c2", "\u03c3")
    .replace(/\p{Script=Cherokee}+/gu, (s) => s.toUpperCase());
}

/**
 * Text without its letter case, outer spaces and Unicode form.
 * @param {string | null} text
 */
function folded(text) {
  return text === null ? null : strip(caseFold(text.normalize("NFKC")));
}

/**
 * What all spellings of a value share. A single letter keeps its case.
 * @param {string | null} text
 */
function spellingKey(text) {
  if (text === null) return null;
  const bare = strip(text.normalize("NFKC"));
  return /^.?$/su.test(bare) ? bare : caseFold(bare);
}

/**
 * The boolean or the number that a loader may make of a text.
 * @param {string} text
 */
function loadedAs(text) {
  if (/^(true|t|yes|y)$/i.test(strip(text))) return true;
  if (/^(false|f|no|n)$/i.test(strip(text))) return false;
  const number = attempt(readNumber, text);
  return Number.isNaN(number) ? undefined : number;
}

/** @param {unknown} cell */
function textOf(cell) {
  return cell === true ? "True" : cell === false ? "False" : String(cell);
}

/**
 * Read a cell as the one of the values that it spells, or else as it stands.
 * Unless exact, letter case, outer spaces and Unicode form do not count. Where
 * a loader has turned "yes" or "01" into a boolean or a number, that is undone.
 * @param {string[]} values
 * @param {{ missing?: string[], exact?: boolean }} options
 * @returns {(cell: unknown) => string | null}
 */
function textReader(values, { missing = [], exact = false } = {}) {
  /** @type {Map<string, string | null>} */
  const known = new Map(values.map((value) => [value, value]));
  for (const mark of [...missing, ""]) known.set(mark, null);
  const texts = [...known.keys()].reverse();
  const byKey = new Map(texts.map((text) => [spellingKey(text), text]));
  const loaded = new Map(texts.map((text) => [text, loadedAs(text)]));
  return (cell) => {
    if (isBlank(cell)) return null;
    const text = textOf(cell);
    if (known.has(text)) return known.get(text) ?? null;
    if (typeof cell === "string") {
      if (exact) return text;
      const bare = strip(text);
      const spelled = known.has(bare) ? bare : byKey.get(spellingKey(text));
      return spelled === undefined ? text : (known.get(spelled) ?? null);
    }
    const typed = typeof cell === "bigint" ? Number(cell) : cell;
    const alike = texts.filter((s) => typeof loaded.get(s) === typeof typed);
    if (alike.length === 0 && (values.length || typeof typed !== "number")) {
      throw new TypeError("not text");
    }
    const same = alike.filter((s) => loaded.get(s) === typed);
    const [meant = text, ...others] = new Set(same.map((s) => known.get(s)));
    if (others.length === 0) return meant;
    throw new TypeError("not text, and could be any of several values");
  };
}

/**
 * Read a category that names no value, and so may be of any type.
 * @param {{ missing?: string[], exact?: boolean }} [options]
 * @returns {(cell: unknown) => string | null}
 */
function categoryReader(options) {
  const reader = textReader([], options);
  return (cell) =>
    isBlank(cell) ? null : reader(textOf(cell).replace(/\.0$/, ""));
}

/**
 * A reader for which these further cells, such as "-999", are missing.
 * @template T
 * @param {(cell: unknown) => T} reader
 * @param {string[]} missing
 * @returns {(cell: unknown) => T}
 */
function markedReader(reader, missing) {
  const words = new Set(missing.map(spellingKey));
  const values = new Set(missing.map((mark) => attempt(reader, mark)));
  return (cell) => {
    const isMark = typeof cell === "string" && words.has(spellingKey(cell));
    const value = reader(isMark ? null : cell);
    return values.has(value) ? reader(null) : value;
  };
}

/** @param {number} seconds */
function midnight(seconds) {
  return Math.floor(seconds / SECONDS_A_DAY) * SECONDS_A_DAY;
}

/** @param {number} seconds */
function yearOf(seconds) {
  return new Date(seconds * 1000).getUTCFullYear();
}

/** @param {number} seconds */
function monthOf(seconds) {
  return new Date(seconds * 1000).getUTCMonth() + 1;
}

/** @param {number} seconds */
function dayOf(seconds) {
  return new Date(seconds * 1000).getUTCDate();
}

/**
 * Monday is 1.
 * @param {number} seconds
 */
function weekdayOf(seconds) {
  return ((new Date(seconds * 1000).getUTCDay() + 6) % 7) + 1;
}

/** @param {number} seconds */
function hourOf(seconds) {
  return new Date(seconds * 1000).getUTCHours();
}

/**
 * @param {number} later
 * @param {number} earlier
 */
function daysBetween(later, earlier) {
  return (later - earlier) / SECONDS_A_DAY;
}

/**
 * Missing if the days are not whole, or the year is not from 1 to 9999.
 * @param {number} seconds
 * @param {number} days
 */
function addDays(seconds, days) {
  const moved = seconds + days * SECONDS_A_DAY;
  const year = yearOf(moved);
  return Number.isInteger(days) && year >= 1 && year <= 9999 ? moved : NaN;
}

/**
 * @param {unknown} value
 * @param {unknown[]} values
 */
function among(value, values) {
  return values.includes(value);
}

/** @param {unknown[]} values */
function setOf(values) {
  return new Set(values);
}

/**
 * A result that is not finite is missing.
 * @param {number} number
 */
function finite(number) {
  return Number.isFinite(number) ? number : NaN;
}

/**
 * Halves go away from zero. With 0.5, the float just below 0.5 would round up.
 * @param {number} number
 */
function round(number) {
  const size = Math.floor(Math.abs(number) + 0.49999999999999994);
  return number < 0 ? 0 - size : size;
}

/**
 * The first that is neither null nor NaN.
 * @template T
 * @param {T[]} values
 */
function coalesce(...values) {
  return values.find((x) => x !== null && !Number.isNaN(x)) ?? values[0];
}

/**
 * What goes with the highest score. A tie goes to the earlier.
 * @template T
 * @param {[number, T][]} scored
 */
function highest(scored) {
  return scored.reduce((best, each) => (each[0] > best[0] ? each : best))[1];
}

/**
 * What goes with the lowest score. A tie goes to the earlier.
 * @template T
 * @param {[number, T][]} scored
 */
function lowest(scored) {
  return scored.reduce((best, each) => (each[0] < best[0] ? each : best))[1];
}

/**
 * The reported rule, then the others with any support, the most first.
 * @param {string} reported
 * @param {[number, string][]} supports
 */
function ranked(reported, supports) {
  const others = supports.filter(([by, rule]) => by > 0 && rule !== reported);
  others.sort(([a], [b]) => Number(b > a) - Number(b < a));
  return [reported, ...others.map(([, rule]) => rule)];
}
