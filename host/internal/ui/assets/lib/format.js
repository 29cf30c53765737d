// Numbers and times as people read them. A figure that does not exist is a dash.

export const NONE = "–";

const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const rounded = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const precise = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 15 });
const timeOfDay = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });
const dayOfYear = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" });

/** @param {(n: number) => string} format @returns {(n: number | undefined) => string} */
const orNone = (format) => (n) => (n === undefined ? NONE : format(n));

export const count = orNone(whole.format);
export const exact = orNone(precise.format);
export const short = orNone((n) => compact.format(n < 10 ? Math.round(n * 100) / 100 : n).replace("K", "k"));
export const rate = orNone((n) => `${short(n)}/s`);
export const percent = orNone((share) => `${share > 0 && share < 0.0995 ? +(share * 100).toFixed(1) : whole.format(share * 100)}%`);

export const bytes = orNone((n) => {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(n, 1)) / 10));
  return n ? `${rounded.format(n / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}` : "0";
});

export const millis = orNone((ms) => {
  if (ms === 0) return "0";
  if (ms < 0.0009995) return `${rounded.format(ms * 1e6)} ns`;
  if (ms < 0.9995) return `${rounded.format(ms * 1000)} µs`;
  if (ms < 999.5) return `${rounded.format(ms)} ms`;
  return ms < 60_000 ? `${rounded.format(ms / 1000)} s` : duration(ms / 1000);
});

/** @type {[string, number][]} */
const UNITS = [["y", 31_536_000], ["d", 86_400], ["h", 3600], ["min", 60], ["s", 1]];

/** Gives the two largest units. @type {(seconds: number | undefined) => string} */
export const duration = orNone((seconds) => {
  if (seconds < 0) return `−${duration(-seconds)}`;
  const place = UNITS.findIndex(([, size]) => seconds >= size);
  if (place < 0 || seconds < 10) return `${+seconds.toFixed(1)} s`;
  const [[unit, size], next] = UNITS.slice(place);
  const rest = next && Math.floor((seconds % size) / next[1]);
  return `${Math.floor(seconds / size)} ${unit}${rest ? ` ${rest} ${next[0]}` : ""}`;
});

/** @param {string | number} time */
export const clock = (time) => timeOfDay.format(new Date(time));

/** @param {string | number} time */
export const day = (time) => dayOfYear.format(new Date(time));

/** Gives the time of day, and the day unless it is today. @param {string | number} time */
export const moment = (time) => (day(time) === day(Date.now()) ? clock(time) : `${day(time)} ${clock(time)}`);

/** @param {number} n @param {string} noun */
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** Makes a sentence of one of the host's messages. @param {string} text */
export const sentence = (text) => text.replace(/^[a-z]/, (first) => first.toUpperCase()).replace(/[^.!?]$/, "$&.");

/** @template T @param {T[]} list @param {(item: T) => number | undefined} figure */
export const sum = (list, figure) => list.reduce((total, item) => total + (figure(item) ?? 0), 0);
