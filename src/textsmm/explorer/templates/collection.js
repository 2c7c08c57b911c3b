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
        branch.colour = colours[this.topics.size % colours.length];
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
        column.colours[code] = column.ordered ? ramp(place / Math.max(filled.length - 1, 1)) : colours[place % colours.length];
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

  topicOf(row) {
    return this.topics.get(this.topic[row]);
  }

  colourOf(row, column) {
    if (column) return column.colours[column.codes[row][0]] ?? this.otherColour;
    return (!this.outlier[row] && this.topicOf(row)?.colour) || this.otherColour;
  }
}

/** From purple through teal to gold, for what has an order. */
function ramp(position) {
  const stops = [[123, 79, 181], [52, 118, 207], [31, 169, 160], [124, 196, 90], [236, 180, 40]];
  const scaled = position * (stops.length - 1);
  const below = Math.min(Math.floor(scaled), stops.length - 2);
  const mixed = stops[below].map((value, channel) => value + (scaled - below) * (stops[below + 1][channel] - value));
  return `#${mixed.map((value) => Math.round(value).toString(16).padStart(2, "0")).join("")}`;
}
