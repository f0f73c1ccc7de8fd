// Sorting, filters and opened rows. The address holds the filters (?search=knn) and the open row (#row-ID).
const filters = document.getElementById("filters");
const dialog = document.querySelector("dialog");

function sortBy(button) {
  const head = button.closest("th");
  const table = head.closest("table");
  const order = { ascending: "descending", descending: "ascending" }[head.ariaSort] ?? button.dataset.first;
  for (const other of all("th", table)) other.ariaSort = other === head ? order : null;
  const sign = order === "ascending" ? 1 : -1;
  const value = (row) => parseFloat(row.cells[head.cellIndex].dataset.value ?? row.cells[head.cellIndex].textContent);
  const compare = head.matches(".method")
    ? (a, b) => sign * a.dataset.name.localeCompare(b.dataset.name)
    : (a, b) => Number.isNaN(value(a)) - Number.isNaN(value(b)) || sign * (value(a) - value(b)) || 0;
  table.tBodies[0].append(...[...table.tBodies[0].rows].sort(compare));
  if (table.closest(".ladder")) drawLadder(table.closest(".ladder"));
}

function applyFilters(query) {
  const [search, track, dataset, protocol, settings, noExtra, rerun] =
    ["search", "track", "dataset", "protocol", "settings", "no-extra", "rerun"].map((id) => query.get(id) ?? "");
  const differs = (wanted, own) => Boolean(wanted) && (own ?? wanted) !== wanted;
  const elsewhere = (node) => differs(protocol, node.dataset.protocol) || differs(track, node.dataset.track);
  for (const row of all("#tables [data-name]")) {
    const { name, extra, selfReported } = row.dataset;
    const excluded = (noExtra && extra !== undefined) || (rerun && selfReported !== undefined);
    row.hidden = excluded || elsewhere(row) || !name.toLowerCase().includes(search.trim().toLowerCase());
  }
  for (const card of all("#tables :is(article, .ladder)")) {
    const hiddenSetting = "part" in card.dataset && !settings;
    const spansProtocols = (protocol || track) && card.matches(".ladder");
    card.hidden = hiddenSetting || spansProtocols || elsewhere(card) || !card.querySelector("[data-name]:not([hidden])");
  }
  for (const section of all("[data-dataset]")) {
    section.hidden = (dataset && section.dataset.dataset !== dataset) || !section.querySelector(".card:not([hidden])");
  }
  const count = all("section:not([hidden]) article:not([hidden]) tr[data-id]:not([hidden])").length;
  const filtering = search || track || dataset || protocol || noExtra || rerun;
  document.getElementById("filtered").textContent = filtering ? `Showing ${count} of the scored rows. Ranks are those of the whole table.` : "";
  all(".ladder:not([hidden])").forEach(drawLadder);
  all("article:not([hidden]) .cost[open]").forEach(drawCost);
}

const filterValue = (input) => (input.type === "checkbox" ? (input.checked ? "1" : "") : input.value);
const chosenFilters = () => new URLSearchParams([...filters.elements].map((input) => [input.id, filterValue(input)]).filter(([, value]) => value));
let applied = null;

/** Bring the page into step with its address. A value that this board does not offer is ignored. */
function showAddress() {
  const query = new URLSearchParams(location.search);
  for (const input of filters.elements) {
    if (input.type === "checkbox") input.checked = query.has(input.id);
    else input.value = query.get(input.id) ?? "";
    if (input.selectedIndex < 0) input.selectedIndex = 0;
  }
  if (applied !== String(chosenFilters())) applyFilters(chosenFilters());
  applied = String(chosenFilters());
  const id = location.hash.startsWith("#row-") && location.hash.slice(5);
  if (!Object.hasOwn(BOARD.rows, id)) return dialog.close();
  dialog.replaceChildren(rowPanel(BOARD.rows[id]));
  Charts.freeRemoved();
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

function visit(changes, state, replace = false) {
  history[replace ? "replaceState" : "pushState"](state, "", Object.assign(new URL(location), changes));
  showAddress();
}

// A word that is typed letter by letter is one step in the history.
for (const type of ["input", "change"]) {
  filters.addEventListener(type, ({ target }) => {
    const [search, typing] = [String(chosenFilters()), target.id === "search"];
    if (search !== applied) visit({ search, hash: "" }, { typing }, typing && history.state?.typing);
  });
}
filters.addEventListener("submit", (event) => event.preventDefault());
addEventListener("popstate", showAddress);
dialog.addEventListener("close", () => {
  if (dialog.open || !location.hash.startsWith("#row-")) return;
  if (history.state?.openedHere) history.back();
  else visit({ hash: "" }, null, true);
});

addEventListener("click", (event) => {
  const [button, row] = ["th button", "tr[data-id]"].map((selector) => event.target.closest(selector));
  if (event.target === dialog) dialog.close();
  else if (button) sortBy(button);
  else if (row && !(event.ctrlKey || event.metaKey) && (event.target.closest("a") || getSelection().isCollapsed)) {
    event.preventDefault();
    visit({ hash: `row-${row.dataset.id}` }, { openedHere: true });
  }
});
for (const details of all(".cost")) details.addEventListener("toggle", () => details.open && drawCost(details));
addEventListener("beforeprint", () => all(".notes").forEach((details) => (details.open = true)));
filters.hidden = false;
all("[data-overall] .chart").forEach((chart) => drawOverall(chart.closest("article")));
showAddress();
if (applied && !location.hash) filters.scrollIntoView();
