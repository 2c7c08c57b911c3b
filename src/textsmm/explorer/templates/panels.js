// The tree of topics, the list of documents, the reader, and what floats over the map.

const PAGE_LENGTH = 30;
const treeParts = new Map();

function treeItem(branch) {
  const size = make("span.number");
  const mark = branch.colour && branch.level !== "finer" ? [dot(branch.colour)] : [];
  const button = make(`button.branch.${branch.level}`, { onclick: () => chooseBranch(branch) },
    make("span.name", {}, ...mark, make("span", { dir: "auto" }, branch.name)), size);
  const further = branch.words.filter((word) => !branch.name.split(", ").includes(word));
  if (further.length && branch.level !== "broad") button.append(make("span.words.line", { dir: "auto" }, further.join(", ")));
  const item = make("li", {}, button);
  const parts = { button, size, unfold() {} };
  treeParts.set(branch, parts);
  if (branch.children.length) {
    const children = make("ul", {}, ...branch.children.map(treeItem));
    const fold = make("button.fold", { ariaLabel: `The parts of ${branch.name}`, onclick: () => parts.unfold(children.hidden) });
    parts.unfold = (open) => {
      children.hidden = !open;
      fold.ariaExpanded = open;
    };
    parts.unfold(branch.level === "broad");
    item.append(fold, children);
  }
  return item;
}

function unfoldTo(branch) {
  for (let above = branch.parent; above; above = above.parent) treeParts.get(above).unfold(true);
  treeParts.get(branch).button.scrollIntoView({ block: "nearest" });
}

/** Each branch shows its size or, during a search, its number of matches. */
function markTree(matches) {
  const filtered = collection.search.patterns.length > 0 || state.group !== null;
  const countIn = collection.counter(matches);
  for (const [branch, { button, size }] of treeParts) {
    const count = countIn(branch);
    size.replaceChildren(filtered && count ? make("mark", {}, thousands(count)) : thousands(filtered ? 0 : branch.size));
    button.classList.toggle("faded", filtered && !count);
    button.ariaPressed = branch === state.branch;
  }
}

function drawTopic() {
  const { branch } = state;
  const facts = [
    branch.number && `Topic ${branch.number}`,
    branch === collection.root
      ? !state.query && "Choose a topic, or search."
      : `${counted(branch.size, "document")} (${percent(branch.size / collection.root.size)})`,
    branch.number && `cohesion\u00a0${branch.cohesion.toFixed(2)}`,
    !branch.leaves && "they fit no topic well, and count towards their nearest, if any",
  ];
  $("topic-name").textContent = branch.name;
  $("topic-facts").textContent = facts.filter(Boolean).join(" · ");
  $("topic-facts").title = branch.number ? "Cohesion, from 0 to 1, is how alike its documents are. A catch-all's is low." : "";
  const chip = (word) => make("button", { dir: "auto", onclick: () => search(word.includes(" ") ? `"${word}"` : word) }, word);
  $("topic-words").replaceChildren(...branch.words.map(chip));
}

/** A document in a few lines, under its topic and the column that colours the map. */
function summaryOf(row) {
  const topic = collection.topicOf(row);
  const shown = state.colourBy ?? (state.branch.colour ? state.sharesBy : null);
  const inTopic = !state.branch.colour || topic?.colour !== state.branch.colour || !shown;
  const about = [inTopic && (topic?.name ?? "No topic"), shown?.values[row]].filter(Boolean).join(" · ");
  const caption = make("span.caption", {}, dot(collection.colourOf(row, state.colourBy)), line(about || `Document ${collection.id[row]}`));
  return [caption, opening(collection.text[row], collection.search.patterns)];
}

function drawList(rows) {
  const searching = collection.search.patterns.length > 0;
  const sampled = collection.rows.length < collection.root.size ? " in the sample" : "";
  $("list-title").textContent = searching
    ? `${counted(rows.length, "document")}${sampled} ${rows.length === 1 ? "matches" : "match"}`
    : `${counted(rows.length, "document")}${sampled}${state.branch.leaves ? ", the most typical first" : ""}`;
  const item = (row) => make("li", {}, make("button", {
    onclick: () => read(row),
    onpointerenter: () => map.pointAt(row),
    onpointerleave: () => map.pointAt(state.reading),
  }, ...summaryOf(row)));
  const showMore = () => {
    const shown = $("list").children.length;
    $("list").append(...rows.slice(shown, shown + PAGE_LENGTH).map(item));
    $("more").hidden = shown + PAGE_LENGTH >= rows.length;
  };
  $("list").replaceChildren();
  $("documents").scrollTop = 0;
  $("more").onclick = showMore;
  showMore();
}

function drawReader() {
  const row = state.reading;
  $("reader").hidden = row === null;
  if (row === null) return;
  const link = (topic) => make("button", { dir: "auto", onclick: () => chooseBranch(topic) }, dot(topic.colour), " ", topic.name);
  const topic = collection.topicOf(row);
  const others = collection.runnersUp[row].map((number) => collection.topics.get(number)).filter(Boolean);
  const strength = `${collection.strength[row].toFixed(2)}${collection.outlier[row] ? " (an outlier)" : ""}`;
  const facts = [
    ["Topic", topic ? [link(topic)] : ["None: the model knows none of its words"]],
    ["Strength", topic ? [strength] : []],
    ["Also near", others.map(link)],
    ...collection.columns.map((column) => [column.name, [column.values[row]].filter(Boolean)]),
  ].filter(([, values]) => values.length);
  $("reader-id").textContent = `Document ${collection.id[row]}`;
  $("reader-facts").replaceChildren(...facts.flatMap(([name, values]) => [make("dt", {}, name), make("dd", {}, ...values)]));
  $("reader-text").replaceChildren(marked(collection.text[row], collection.search.patterns));
  $("reader").scrollTop = 0;
}

function describeOnHover({ row, branch }, event) {
  const tooltip = $("tooltip");
  tooltip.hidden = row === undefined && !branch;
  map.pointAt(row ?? state.reading);
  if (tooltip.hidden) return;
  if (branch) tooltip.replaceChildren(make("b", {}, branch.name), ` · ${counted(branch.size, "document")}`, make("div", {}, branch.words.join(", ")));
  else tooltip.replaceChildren(...summaryOf(row));
  const beside = (at, size, room) => `${Math.max(0, at + 16 + size > room ? at - 16 - size : at + 16)}px`;
  tooltip.style.left = beside(event.clientX, tooltip.offsetWidth, innerWidth);
  tooltip.style.top = beside(event.clientY, tooltip.offsetHeight, innerHeight);
}

/** What narrows the documents now. A click undoes it. */
function drawFilters() {
  const { branch, query, group } = state;
  const filters = [
    branch !== collection.root && [branch.name, () => chooseBranch(collection.root)],
    group && [`${group.column.name}: ${group.column.groups[group.code]}`, () => choose({ group: null })],
    query.trim() && [`“${query.trim()}”`, () => search("")],
  ].filter(Boolean);
  $("filters").replaceChildren(...filters.map(([name, onclick]) => make("button", { onclick, title: "Remove this filter" }, line(name))));
}

function drawLegend() {
  const column = state.colourBy;
  $("legend").hidden = !column;
  const entry = (name, code) => make("button", { hidden: !column.sizes[code], ariaPressed: isChosenGroup(column, code), onclick: () => chooseGroup(column, code) },
    dot(column.colours[code]), line(name));
  $("legend").replaceChildren(...(column?.groups ?? []).map(entry));
}
