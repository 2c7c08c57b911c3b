/** The chosen branch's share of each group of a column, counted over the whole corpus and split by topic. */
function drawShares() {
  const { branch, sharesBy: column } = state;
  $("shares").hidden = !column || !branch.leaves || collection.search.patterns.length > 0;
  if ($("shares").hidden) return;
  const whole = branch === collection.root;
  const leaves = new Set(branch.leaves);
  const topics = [...collection.topics.values()].filter((topic) => topic.leaves.every((leaf) => leaves.has(leaf)));
  const bars = column.groups.map((name, code) => {
    const size = column.sizes[code];
    const count = (part) => part.leaves.reduce((sum, leaf) => sum + (column.counts[code][leaf] ?? 0), 0);
    const parts = (topics.length ? topics : [branch]).map((part) => ({ part, count: count(part) }));
    return { name, code, size, share: count(branch) / (size || 1), parts: parts.filter(({ count }) => count) };
  });
  const top = Math.max(...bars.map((bar) => bar.share)) || 1;

  const stack = ({ name, size, parts }) =>
    make("span.stack", {}, ...parts.map(({ part, count }) => make("span", {
      style: `--colour:${part.colour};--share:${(100 * count) / size / top}%`,
      title: `${name}: ${part.name} has ${thousands(count)} of ${counted(size, "document")} (${percent(count / size)})`,
    })));
  const button = (bar, ...children) =>
    make("button", {
      title: `${bar.name}: ${counted(bar.size, "document")}`,
      disabled: !bar.size,
      ariaPressed: isChosenGroup(column, bar.code),
      onclick: () => chooseGroup(column, bar.code),
    }, ...children);

  if (column.ordered && bars.length > 8) {
    const ends = make("div.caption", {}, line(bars[0].name), line(bars.at(-1).name));
    $("share-chart").replaceChildren(make("div.timeline", {}, ...bars.map((bar) => button(bar, stack(bar)))), ends);
  } else {
    const shown = column.ordered || whole ? bars : bars.filter((bar) => bar.share).sort((a, b) => b.share - a.share);
    const figure = (bar) => make("span.number", {}, whole ? thousands(bar.size) : percent(bar.share));
    const rows = shown.map((bar) => button(bar, line(bar.name), stack(bar), figure(bar)));
    $("share-chart").replaceChildren(make("div.rows", {}, ...rows));
  }
  const peak = bars.find((bar) => bar.share === top);
  const highest = ({ name, size }) => ` The highest is ${percent(top)}, in ${name} (${thousands(Math.round(top * size))} of ${thousands(size)}).`;
  $("share-note").textContent = whole
    ? "Each bar is split among the topics."
    : `Its share of each group's documents.${peak ? highest(peak) : ""}`;
}
