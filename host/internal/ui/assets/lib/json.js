// JSON.parse rounds whole numbers beyond 53 bits and reorders keys such as "2", so users' values stay JSON text.

/** Cuts a list into its items, or an object into its keys and values in turn. @param {Raw} text @returns {Raw[]} */
export function items(text) {
  const pieces = [];
  let depth = 0;
  let start = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (char === '"') {
      for (at++; at < text.length && text[at] !== '"'; at++) if (text[at] === "\\") at++;
    } else if (char === "{" || char === "[") {
      if (depth++ === 0) start = at + 1;
    } else if (char === "}" || char === "]" ? --depth === 0 : depth === 1 && (char === "," || char === ":")) {
      pieces.push(text.slice(start, at).trim());
      start = at + 1;
    }
  }
  return pieces.filter(Boolean);
}

/** @param {Raw} text An object. @returns {[string, Raw][]} */
export function members(text) {
  const pieces = items(text);
  return Array.from({ length: pieces.length / 2 }, (_, i) => [JSON.parse(pieces[2 * i]), pieces[2 * i + 1]]);
}

/**
 * Parses an answer, but leaves the members with these names as text. Any other null is Go's empty list.
 * @param {string} text @param {string[]} raw
 * @returns {any}
 */
export function parseKeeping(text, raw) {
  if (text[0] === "[") return items(text).map((item) => parseKeeping(item, raw));
  if (text[0] !== "{") return JSON.parse(text) ?? [];
  return Object.fromEntries(members(text).map(([name, value]) => [name, raw.includes(name) ? value : parseKeeping(value, raw)]));
}

/** Indents a value whose text is too long for a line. @param {Raw} text @returns {string} */
export function indented(text, margin = "") {
  if (text.length <= 60 || !"[{".includes(text[0])) return text;
  const inner = `${margin}  `;
  const parts =
    text[0] === "["
      ? items(text).map((item) => indented(item, inner))
      : members(text).map(([name, value]) => `${JSON.stringify(name)}: ${indented(value, inner)}`);
  return `${text[0]}\n${inner}${parts.join(`,\n${inner}`)}\n${margin}${text.at(-1)}`;
}
