// Whatever came from the user reaches the page as a text node, through `make` or `textContent`.

const $ = (id) => document.getElementById(id);
const thousands = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${thousands(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);

/** An element from "tag.class.class", with these properties and children. */
function make(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...children);
  return element;
}

const line = (text) => make("span.line", { dir: "auto" }, text);
const dot = (colour) => make("span.dot", { style: `--colour:${colour}` });

/** A pattern for each word or "quoted phrase". One that starts with a Latin letter must start a word. */
function patternsOf(query) {
  return (query.match(/["“][^"”]+["”]?|[^\s"“”]+/g) ?? [])
    .map((term) => term.replace(/["“”]/g, "").trim())
    .filter(Boolean)
    .map((term) => {
      const literal = term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+");
      return new RegExp(/^\w/.test(term) ? `\\b${literal}` : literal, "i");
    });
}

/** The text as nodes, with the matches marked. */
function marked(text, patterns) {
  const nodes = new DocumentFragment();
  const any = new RegExp(`(${patterns.map((pattern) => pattern.source).join("|")})`, "i");
  for (const [place, part] of (patterns.length ? text.split(any) : [text]).entries()) {
    nodes.append(place % 2 ? make("mark", {}, part) : part);
  }
  return nodes;
}

/** A document's first lines, or those around its first match. */
function opening(text, patterns) {
  const match = patterns.length ? text.search(patterns[0]) : 0;
  const start = match > 70 ? match - 40 : 0;
  const part = text.slice(start, start + 600).replace(/\s+/g, " ").trim();
  const shown = start ? `…${part.replace(/^\S{0,15} /, "")}` : part || "(no text)";
  return make("span.opening", { dir: "auto" }, marked(shown, patterns));
}
