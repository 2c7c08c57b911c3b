/** The page's data, as contents.py packs it, and the questions that are asked of it. Rows are in reading order. */
class Collection {
  constructor({ documents, tree, columns, colours, otherColour, size, outliers }) {
    Object.assign(this, documents, { columns, otherColour });
    this.rows = this.text.map((_, row) => row);
    this.branches = [];
    this.topics = new Map();
    const adopt = (branch, parent) => {
      branch.parent = parent;
      branch.level = branch.number ? "topic" : parent?.colour ? "finer" : "broad";
      if (branch.number) {
        branch.colour = nthColour(colours, this.topics.size);
        this.topics.set(branch.number, branch);
      }
      branch.colour ??= parent?.colour;
      const leaves = new Set(branch.leaves);
      branch.holds = (row) => leaves.has(this.leaf[row]);
      this.branches.push(branch);
      for (const child of branch.children) adopt(child, branch);
    };
    for (const branch of tree) adopt(branch, null);
    const special = { words: [], children: [], level: "special" };
    const leaves = tree.flatMap((branch) => branch.leaves);
    this.root = { ...special, name: "All documents", size, leaves, holds: () => true };
    const misfits = { ...special, name: "Outliers", size: outliers, colour: otherColour, holds: (row) => this.outlier[row] };
    this.top = outliers ? [...tree, misfits] : tree;
    for (const column of columns.filter((column) => column.groups)) {
      const filled = column.sizes.flatMap((size, code) => (size ? [code] : []));
      column.colours = [];
      for (const [place, code] of filled.entries()) {
        column.colours[code] = column.ordered ? ramp(place / Math.max(filled.length - 1, 1)) : nthColour(colours, place);
      }
    }
    this.search = { query: "", patterns: [], rows: this.rows };
  }

  /** The rows that pass every filter, and those that pass all but the topic. */
  select({ branch, query, group }) {
    if (query !== this.search.query) {
      const patterns = patternsOf(query);
      const rows = this.rows.filter((row) => patterns.every((pattern) => pattern.test(this.text[row])));
      this.search = { query, patterns, rows };
    }
    const beforeTopic = this.search.rows.filter((row) => !group || group.column.codes[row].includes(group.code));
    return { beforeTopic, rows: beforeTopic.filter(branch.holds) };
  }

  /** A function that counts a branch's documents among these rows. */
  counter(rows) {
    const inLeaf = [];
    for (const row of rows) inLeaf[this.leaf[row]] = (inLeaf[this.leaf[row]] ?? 0) + 1;
    return (branch) =>
      branch.level === "special" ? rows.filter(branch.holds).length : branch.leaves.reduce((sum, leaf) => sum + (inLeaf[leaf] ?? 0), 0);
  }

  topicOf(row) {
    return this.topics.get(this.topic[row]);
  }

  colourOf(row, column) {
    if (column) return column.colours[column.codes[row][0]] ?? this.otherColour;
    return (!this.outlier[row] && this.topicOf(row)?.colour) || this.otherColour;
  }
}

/** When the colours run out they come again, darker and then lighter. */
function nthColour(colours, place) {
  const colour = colours[place % colours.length];
  return [colour, mix(colour, "#000000", 0.33), mix(colour, "#ffffff", 0.4)][Math.floor(place / colours.length) % 3];
}

/** From purple through teal to gold, for what has an order. */
function ramp(position) {
  const stops = ["#7b4fb5", "#3476cf", "#1fa9a0", "#7cc45a", "#ecb428"];
  const scaled = position * (stops.length - 1);
  const below = Math.min(Math.floor(scaled), stops.length - 2);
  return mix(stops[below], stops[below + 1], scaled - below);
}

function mix(from, to, share) {
  const channel = (colour, at) => parseInt(colour.slice(at, at + 2), 16);
  const mixed = [1, 3, 5].map((at) => Math.round((1 - share) * channel(from, at) + share * channel(to, at)));
  return `#${mixed.map((value) => value.toString(16).padStart(2, "0")).join("")}`;
}
