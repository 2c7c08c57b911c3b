"use strict";
{% include "names.js" %}

{% include "text.js" %}

{% include "collection.js" %}

{% include "map.js" %}

{% include "shares.js" %}

{% include "panels.js" %}

/** What the reader has chosen. Change it through `choose`, which draws the page again. */
const state = { branch: null, query: "", group: null, colourBy: null, sharesBy: null, reading: null };
let collection, map;

function choose(changes) {
  Object.assign(state, changes);
  const found = collection.select(state);
  map.paint(found.rows, state);
  drawFilters();
  drawLegend();
  markTree(found.beforeTopic);
  drawTopic();
  drawShares();
  drawList(found.rows);
  drawReader();
}

function chooseBranch(branch) {
  choose({ branch, reading: null });
  map.frame(branch);
  unfoldTo(branch);
  showTab("documents");
}

function chooseGroup(column, code) {
  choose({ group: isChosenGroup(column, code) ? null : { column, code }, reading: null });
}

function isChosenGroup(column, code) {
  return state.group?.column === column && state.group.code === code;
}

function search(query) {
  if ($("search").value !== query) $("search").value = query;
  choose({ query, reading: null });
  if (query) showTab("documents");
}

function read(row) {
  state.reading = row;
  map.pointAt(row);
  drawReader();
  if (row !== null) $("reader").focus({ preventScroll: true });
}

function showTab(tab) {
  document.body.dataset.tab = tab;
  for (const button of $("tabs").children) button.ariaPressed = button.dataset.tab === tab;
}

async function unpack(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function start() {
  showTab("topics");
  collection = new Collection(await unpack($("data").textContent));
  map = new DocumentMap(collection, { read, chooseBranch, describe: describeOnHover });
  const columns = collection.columns.filter((column) => column.groups);
  for (const select of [$("colour"), $("share-column")]) {
    select.append(...columns.map((column, place) => new Option(column.name, place)));
  }
  $("colour").parentElement.hidden = !columns.length;
  $("colour").onchange = ({ target }) => choose({ colourBy: columns[target.value] ?? null });
  $("share-column").selectedIndex = Math.max(0, columns.findIndex((column) => column.ordered));
  $("share-column").onchange = ({ target }) => choose({ sharesBy: columns[target.value] });
  let typing;
  $("search").oninput = ({ target }) => {
    clearTimeout(typing);
    typing = setTimeout(() => search(target.value), 150);
  };
  $("close").onclick = () => read(null);
  addEventListener("keydown", (event) => event.key === "Escape" && read(null));
  for (const button of $("tabs").children) button.onclick = () => showTab(button.dataset.tab);
  $("tree").append(...[collection.root, ...collection.top].map(treeItem));
  const sharesBy = columns[$("share-column").value] ?? null;
  choose({ branch: collection.root, query: $("search").value, sharesBy });
  await map.show();
  $("waiting").hidden = true;
}

start().catch((error) => {
  $("waiting").textContent = `This browser could not open the page: ${error.message}`;
  throw error;
});
