// The panel that opens for one row. Strings become text nodes, and never markup.
function commandBox(command) {
  const text = element("pre", {}, command);
  async function copy({ target }) {
    getSelection().selectAllChildren(text);
    try {
      await navigator.clipboard.writeText(command);
      target.textContent = "Copied";
    } catch {
      target.textContent = "Selected: press Ctrl+C"; // Browsers give no clipboard to a page that is served over plain HTTP.
    }
  }
  return element("div", { className: "command" }, text, element("button", { onclick: copy }, "Copy"));
}

function rowPanel(row) {
  const part = (title, ...children) => element("div", {}, element("h4", {}, title), ...children);
  const caption = (text) => element("p", { className: "soft" }, text);
  const number = (text, more = "") => element("td", { className: `number ${more}` }, element("span", {}, text));
  const named = (name, ...cells) => element("tr", {}, element("td", { className: "method" }, name), ...cells);
  const table = (rows) => element("table", {}, element("tbody", {}, rows));
  const definitions = (pairs) =>
    element("dl", {}, Object.entries(pairs).flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));

  function confusion({ component, columns, counts }) {
    const share = (line) => {
      const total = line.reduce((sum, count) => sum + count, 0);
      return line.map((count) => count / total);
    };
    const figure = Charts.heatmap({
      rows: columns.slice(0, counts.length), columns, values: counts.map(share), max: 1,
      labels: counts.map((line) => line.map(String)), row_label: "True", column_label: "Predicted",
    });
    const chart = element("div", { className: "chart", style: `min-width:${Math.min(860, 120 + 26 * columns.length)}px;max-width:${260 + 70 * columns.length}px` });
    if (component !== null) chart.dataset.printShare = 0.48;
    const title = component === null ? "Confusion matrix" : `Confusion between levels of ${component}`;
    Charts.show(chart, figure, `${title}, ${row.name} on ${row.place}`, row.marks.includes("simulated"));
    return part(title, element("div", { className: "scroll" }, chart));
  }

  const bar = (share) => element("td", {}, element("i", { style: `width:${100 * share}%` }));
  const recall = table(row.recall.map(([label, share]) => named(label, number(share.toFixed(3)), bar(share))));
  const differences = table(row.pairwise.map(([name, gap, significant]) => named(name, number(gap, significant ? "significant" : ""))));
  return element(
    "div", {},
    element("button", { className: "close", onclick: (event) => event.target.closest("dialog").close() }, "Close"),
    element("h2", { id: "row-name" }, row.name, row.marks.map((mark) => element("span", { className: `mark ${mark.split(" ")[0]}` }, mark))),
    caption(row.place),
    row.warnings.map((text) => element("p", { className: "notice" }, text)),
    element(
      "div", { className: "pair" },
      element("div", {}, part("Scores", definitions(row.scores)), row.pairwise.length && part("Difference from each other row", differences)),
      part("Recall of each class", element("div", { className: "recall" }, recall)),
    ),
    row.confusions.filter(({ component }) => component === null).map(confusion),
    element("div", { className: "pair" }, row.confusions.filter(({ component }) => component !== null).map(confusion)),
    row.confusions.length && caption("Decisions summed over all tasks, and shaded by their share of the true class."),
    row.notes.length && part("Notes", row.notes.map(caption)),
    part("Provenance", definitions(row.provenance)),
    row.command && part("Repeat this row", commandBox(row.command), caption("Run it in the folder where the results were made. An absolute path outside that folder shows only its last part.")),
  );
}
