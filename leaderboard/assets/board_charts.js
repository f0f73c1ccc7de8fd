// The board's charts. Those of a dataset draw the rows that pass the filters.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const shownRows = (card) => all("tbody tr:not([hidden])", card);
const isSimulated = (card) => card.closest("[data-simulated]").dataset.simulated === "1";
const heading = (card) => [...card.querySelector("h3").childNodes].map((node) => node.textContent.trim()).filter(Boolean).join(" ");
const machinesNote = (count) => (count > 1 ? ` These rows ran on ${count} different machines.` : "");
Charts.keepStyles([BOARD.methods]);

function drawLadder(card) {
  const { names, rungs, leaky, series } = BOARD.ladders[card.dataset.ladder];
  const chosen = shownRows(card).slice(0, 7).map((row) => series[row.dataset.series]);
  const figure = Charts.series({ kind: "lines", names, series: chosen, y_label: "Macro-F1" });
  const bands = [...new Set(rungs)].map((rung) => ({ rung, x0: rungs.indexOf(rung) - 0.48, x1: rungs.lastIndexOf(rung) + 0.48 }));
  const narrow = document.body.clientWidth < 150 + 100 * names.length;
  const rungLabel = (rung) =>
    narrow
      ? { text: rung, textangle: -90, y: 0.01, font: { size: 11, color: "#55626f" } }
      : { text: `<b>${rung.replace(" ", "<br>")}</b>`, y: 1, font: { color: rung.endsWith("(leaky)") ? "#8f3f00" : "#18222d" } };
  Object.assign(figure.layout, {
    showlegend: true,
    height: narrow ? 390 + 19 * chosen.length : 370,
    margin: { l: 10, r: 4, t: narrow ? 10 : 38, b: 10 },
    shapes: bands.map(({ rung, x0, x1 }) => ({
      type: "rect", x0, x1, yref: "paper", y0: 0, y1: 1, layer: "below", line: { width: 0 },
      fillcolor: leaky.includes(rung) ? "rgba(213,94,0,0.09)" : "rgba(85,98,111,0.05)",
    })),
    annotations: bands.map(({ rung, x0, x1 }) => ({
      x: narrow ? x0 : (x0 + x1) / 2, xanchor: narrow ? "left" : "center", yref: "paper", yanchor: "bottom", showarrow: false,
      ...rungLabel(leaky.includes(rung) ? `${rung} (leaky)` : rung),
    })),
  });
  Object.assign(figure.layout.yaxis, { range: [0, 1.03], fixedrange: true });
  Object.assign(figure.layout.xaxis, { fixedrange: true, tickangle: narrow ? -90 : "auto", ticktext: figure.layout.xaxis.ticktext.map((name) => name.replace(/:| (?=\()/, "<br>")) });
  Charts.show(card.querySelector(".chart"), figure, heading(card), isSimulated(card));
}

/** With ticks at whole powers of ten, from below the least value to above the greatest. */
function logAxis(values) {
  const powers = values.filter((value) => value > 0).map(Math.log10);
  return powers.length ? { type: "log", dtick: 1, tickformat: "~g", range: [Math.floor(Math.min(...powers)) - 0.1, Math.ceil(Math.max(...powers)) + 0.1] } : {};
}

function drawCost(details) {
  const card = details.closest("article");
  const rows = shownRows(card).map((row) => BOARD.rows[row.dataset.id]).filter((row) => row.cost[0] !== null);
  const charts = ["Seconds to fit a task", "Milliseconds per decision"].map((x_label, cost) => {
    const series = rows.map(({ name, method, cost: costs, score: [mean, low, high] }) => ({
      name, method, x: [costs[cost]], y: [mean], low: [low], high: [high], hover: [mean.toFixed(3)],
    }));
    const figure = Charts.series({ kind: "points", series, x_label, y_label: card.dataset.metric });
    Object.assign(figure.layout.xaxis, logAxis(rows.map((row) => row.cost[cost])));
    const node = element("div", { className: "chart" });
    node.dataset.printShare = 0.48;
    return Charts.show(node, figure, `${card.dataset.metric} against ${x_label.toLowerCase()}, ${heading(card)}`, isSimulated(card));
  });
  const machines = new Set(rows.map((row) => row.provenance.Hardware)).size;
  const caption = `Features and pretraining are not included.${machinesNote(machines)}`;
  details.replaceChildren(details.firstChild, element("div", { className: "pair" }, charts), element("p", { className: "soft" }, caption));
  Charts.freeRemoved();
}

/** The methods that no faster method beats, fastest first. */
function paretoFront(points, sign) {
  const beaten = (point) => points.some((other) => other.seconds < point.seconds && sign * other.mean >= sign * point.mean);
  return points.filter((point) => !beaten(point)).sort((a, b) => a.seconds - b.seconds);
}

function drawOverall(card) {
  const { metric, higher_is_better, control, machines, points } = BOARD.overall[card.dataset.overall];
  const series = points.map(({ name, seconds, mean, low, high }) => ({
    name, x: [seconds], y: [mean], low: [low], high: [high], hover: [`${mean.toFixed(3)}, in ${+seconds.toPrecision(2)} s`],
  }));
  const figure = Charts.series({ kind: "points", series, x_label: "Seconds per task", y_label: `Overall ${metric}` });
  const front = paretoFront(points, higher_is_better ? 1 : -1);
  const line = { color: "#55626f", width: 1, dash: "dot" };
  figure.data.push({ x: front.map((p) => p.seconds), y: front.map((p) => p.mean), mode: "lines", line: { ...line, shape: "hv" }, hoverinfo: "skip", showlegend: false });
  const label = (text, more) => ({ text: Charts.short(text), showarrow: false, yanchor: "bottom", xanchor: "right", font: { size: 11 }, ...more });
  const wide = document.body.clientWidth > 700;
  const crowded = (point, next) => next && next.seconds < 2.5 * point.seconds && Math.abs(next.mean - point.mean) < 0.03;
  const labelled = wide ? front.filter((point, index) => !crowded(point, front[index + 1])) : [];
  const ends = [control, ...points.flatMap(({ low, high }) => [low, high])];
  figure.layout.yaxis.range = [Math.min(...ends) - 0.03, Math.max(...ends) + 0.03];
  Object.assign(figure.layout.xaxis, logAxis(points.map((point) => point.seconds)));
  Object.assign(figure.layout, {
    showlegend: true,
    height: wide ? Math.max(340, 100 + 20 * points.length) : Math.max(400, 41 * points.length),
    ...(wide && { legend: { x: 1.01, y: 1 } }),
    shapes: [{ type: "line", xref: "paper", x0: 0, x1: 1, y0: control, y1: control, line: { ...line, dash: "dash" } }],
    annotations: [
      label("No-signal control", { xref: "paper", x: 1, y: control }),
      ...labelled.map((point) => label(point.name, { x: Math.log10(point.seconds), y: point.mean, xshift: -4, yshift: 2 })),
    ],
  });
  card.querySelector("figcaption").textContent =
    `The time is for one task's features, any pretraining, the fit and the predictions. The dotted line joins the methods that no faster method beats.${machinesNote(machines)}`;
  Charts.show(card.querySelector(".chart"), figure, `Overall ${metric} against cost, ${document.title}`, isSimulated(card));
}
