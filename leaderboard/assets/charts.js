// Plotly figures from plain data. Every label passes through `escape`, since Plotly reads tags in labels.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}

const Charts = (() => {
  // Okabe and Ito's palette for colour-blind readers, without its yellow. Symbols and dashes also identify a series.
  const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
  const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "triangle-down", "x", "star", "pentagon"];
  const DASHES = ["solid", "dash", "dot", "dashdot"];
  const PATTERNS = ["", "/", ".", "x"];
  const [NEGATIVE, NEUTRAL, POSITIVE] = ["#b34700", "#f7f9fb", "#00568a"];
  const PRINT_WIDTH = 680;
  const NARROW_WIDTH = 480;
  const CONFIG = { displaylogo: false, modeBarButtons: [["resetScale2d"]], showTips: false };
  // Figures are made in the light theme's colours, which print and saved copies keep.
  const DARK = {
    "#ffffff": "#1a212a", "#18222d": "#e4e9ee", "#000000": "#e4e9ee", "#55626f": "#a2aeba", "#9aa6b2": "#5d6a78", "#e9edf1": "#2c3642",
    "#0072b2": "#2f8fe0", "#56b4e9": "#9adcff", "#8f3f00": "#ffb273", "#7b2a58": "#f0a8d0", "rgba(85,98,111,0.05)": "rgba(162,174,186,0.07)",
    [NEGATIVE]: "#ff9a55", [NEUTRAL]: "#232c37", [POSITIVE]: "#6cbcf0",
  };
  const darkTheme = matchMedia("screen and (prefers-color-scheme: dark)");
  const inDark = (figure) => JSON.parse(JSON.stringify(figure), (_, value) => (typeof value === "string" && Object.hasOwn(DARK, value) ? DARK[value] : value));

  const escape = (value) => String(value).replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");
  const short = (value, half = 24) => escape(String(value).replace(new RegExp(`^(.{${half}}).{2,}(.{${half}})$`, "su"), "$1…$2"));
  const number = (value) => (Number.isFinite(value) ? String(+value.toPrecision(4)) : "n/a");
  const style = (index) => ({ color: COLOURS[index % COLOURS.length], symbol: SYMBOLS[index % SYMBOLS.length] });
  const cycle = (index, choices) => choices[Math.floor(index / COLOURS.length) % choices.length];

  const styles = new Map();

  /** Give each name one style for the whole page. Names that share one of the lists get different ones. */
  function keepStyles(lists) {
    for (const name of new Set(lists.flat())) {
      const taken = new Set(lists.filter((names) => names.includes(name)).flat().map((other) => styles.get(other)));
      let index = 0;
      while (taken.has(index)) index++;
      styles.set(name, index);
    }
  }

  const axis = (title, more) => ({
    title: { text: escape(title ?? ""), standoff: 8 },
    automargin: true, gridcolor: "#e9edf1", zerolinecolor: "#9aa6b2", linecolor: "#9aa6b2", ...more,
  });
  // Names sit at whole numbers, so that Plotly never reads one as a date or merges two.
  const namedAxis = (title, names, more) => axis(title, {
    tickvals: names.map((_, index) => index), ticktext: names.map((name) => short(name)),
    range: [-0.5, names.length - 0.5], showgrid: false, zeroline: false, ticklabeloverflow: "allow", ...more,
  });

  function errorBars({ y, low, high }, color) {
    if (!low || !high) return undefined;
    const reach = (ends, sign) => ends.map((end, i) => (end === null || y[i] === null ? null : sign * (end - y[i])));
    return { array: reach(high, 1), arrayminus: reach(low, -1), color, thickness: 1.3, width: 3 };
  }

  const spansTwoDecades = ({ y }) => {
    const top = y.reduce((most, value) => (value > most ? value : most), 0);
    return y.some((value) => value > 0 && 100 * value < top);
  };

  /** A `Chart` block. It may also give the `names` along its axis, and a series its `hover` texts and its `method`. */
  function series(chart) {
    const horizontal = chart.kind === "ranking";
    const bars = horizontal || chart.kind === "bars";
    const named = bars || chart.series.some((line) => line.x.some((x) => typeof x === "string"));
    const names = chart.names ?? [...new Set(chart.series.flatMap((line) => line.x))];
    const positions = new Map(names.map((name, index) => [name, index]));
    const count = chart.series.length;
    const dodge = named && !bars && chart.series.some((line) => line.low) ? Math.min(0.06, 0.4 / count) : 0;
    const keys = chart.series.map((line) => line.method ?? line.name);
    const data = chart.series.map((line, index) => {
      const styleIndex = styles.get(keys[index]) ?? index;
      const { color, symbol } = style(styleIndex);
      const repeats = keys.slice(0, index).filter((key) => key === keys[index]).length; // One method, with other windows.
      const along = named ? line.x.map((x) => positions.get(x) + dodge * (index - (count - 1) / 2)) : line.x;
      const interval = (i) => (line.low && line.high ? ` (${number(line.low[i])} to ${number(line.high[i])})` : "");
      const hover = line.hover ?? line.x.map((x, i) => `${typeof x === "string" ? x : number(x)}: ${number(line.y[i])}${interval(i)}`);
      const trace = {
        name: short(line.name, 20), hoverinfo: "text", hovertext: hover.map((point) => `${escape(line.name)}<br>${escape(point)}`),
        x: horizontal ? line.y : along, y: horizontal ? along : line.y,
        [horizontal ? "error_x" : "error_y"]: errorBars(line, bars ? "#18222d" : color),
      };
      if (bars) return { ...trace, type: "bar", orientation: horizontal ? "h" : "v", marker: { color, pattern: { shape: cycle(styleIndex, PATTERNS) } } };
      const mode = chart.kind === "points" ? "markers" : line.x.length > 40 ? "lines" : "lines+markers";
      const marker = { color, symbol: repeats ? `${symbol}-open` : symbol, size: line.x.length > 40 ? 5 : 9 };
      return { ...trace, type: "scatter", mode, marker, cliponaxis: false, line: { color, width: 1.6, dash: cycle(styleIndex + repeats * COLOURS.length, DASHES) } };
    });
    const values = axis(chart.y_label, { type: chart.log_y ? "log" : "linear", exponentformat: "power" });
    if (chart.log_y && chart.series.some(spansTwoDecades)) values.dtick = 1;
    const along = named ? namedAxis(chart.x_label, names) : axis(chart.x_label, { zeroline: false });
    const layout = { showlegend: count > 1, height: 340 + 6 * count, xaxis: along, yaxis: values };
    if (horizontal) {
      along.range.reverse();
      Object.assign(layout, { xaxis: values, yaxis: along, height: 110 + names.length * (12 + 10 * count) });
    }
    return { data, layout };
  }

  function heatmapScale(map) {
    const cells = map.values.flat().filter(Number.isFinite);
    const max = map.max ?? cells.reduce((top, value) => Math.max(top, Math.abs(value)), 0);
    const signed = cells.some((value) => value < 0);
    const format = (value) => (Number.isFinite(value) ? value.toFixed(Number.isInteger(value) || Math.abs(value) >= 100 ? 0 : 2) : "");
    const labels = map.labels ?? map.values.map((row) => row.map(format));
    return { max: max || 1, signed, labels };
  }

  /** A `Heatmap` block. `max` fixes the top of the scale, and `labels` are written in place of the values. */
  function heatmap(map) {
    const { max, signed, labels } = heatmapScale(map);
    const annotated = map.columns.length <= 16;
    const trace = {
      type: "heatmap", z: map.values, zmin: signed ? -max : 0, zmax: max, xgap: 1, ygap: 1, hoverongaps: false,
      colorscale: signed ? [[0, NEGATIVE], [0.5, NEUTRAL], [1, POSITIVE]] : [[0, NEUTRAL], [1, POSITIVE]],
      showscale: !annotated, colorbar: { thickness: 10, outlinewidth: 0 },
      text: labels, texttemplate: annotated ? "%{text}" : "", textfont: { size: 11 },
      hoverinfo: "text",
      hovertext: labels.map((row, i) => row.map((value, j) => `${escape(map.rows[i])}<br>${escape(map.columns[j])}<br>${value}`)),
    };
    const longest = Math.min(34, Math.max(...map.columns.map((name) => String(name).length)));
    const layout = {
      height: 80 + (annotated ? 4 : 7) * longest + map.rows.length * (map.rows.length > 16 ? 17 : 30),
      xaxis: namedAxis(map.column_label, map.columns, { showline: false, tickangle: annotated || longest <= 3 ? "auto" : -90 }),
      yaxis: namedAxis(map.row_label, map.rows, { showline: false, range: [map.rows.length - 0.5, -0.5] }),
    };
    return { data: [trace], layout };
  }

  /** The same map for a phone, as a table: every value is written, and the rows' names stay while it scrolls. */
  function heatmapTable(map) {
    const { max, labels } = heatmapScale(map);
    const cell = (value, label) => {
      const share = Math.abs(value) / max || 0;
      const background = `color-mix(in srgb, var(${value < 0 ? "--negative" : "--positive"}) ${100 * share}%, var(--wash))`;
      return element("td", { style: `background: ${background}; color: ${share > 0.65 ? "var(--card)" : share ? "inherit" : "var(--soft)"}` }, label);
    };
    const corner = [map.row_label && `${map.row_label} ↓`, map.column_label && `${map.column_label} →`].join(" ");
    const upright = map.columns.every((name) => String(name).length <= 3);
    const head = element("tr", {}, element("th", {}, corner), ...map.columns.map((name) => element("th", {}, upright ? name : element("span", {}, name))));
    const rows = map.values.map((row, i) => element("tr", {}, element("th", {}, map.rows[i]), ...row.map((value, j) => cell(value, labels[i][j]))));
    return element("div", { className: "heatmap" }, element("div", { className: "scroll" }, element("table", {}, element("thead", {}, head), element("tbody", {}, ...rows))));
  }

  // A chart is drawn when it nears the screen, again when its width changes, and at the paper's width for print.
  const shown = new Map();
  let printing = false;

  /** Long names beside a narrow ranking would leave no room for its bars. */
  function wrapNames(layout) {
    const names = layout.yaxis.ticktext.map((name) => name.match(/\S.{0,19}(?=\s|$)|\S+/g) ?? [name]);
    const lines = Math.max(...names.map((name) => name.length));
    layout.yaxis = { ...layout.yaxis, ticktext: names.map((name) => name.join("<br>")), tickfont: { size: 11 } };
    layout.height = Math.max(layout.height, 110 + names.length * (14 * lines + 4));
  }

  /** Starting Plotly takes longer than all the rest of a page, so it waits for the first chart. */
  function plotly() {
    if (!window.Plotly) document.head.append(element("script", {}, document.getElementById("plotly").text));
    return window.Plotly;
  }

  function draw(node) {
    const chart = shown.get(node);
    const width = printing ? Math.min(PRINT_WIDTH * (node.dataset.printShare ?? 1), parseFloat(node.style.maxWidth) || Infinity) : node.clientWidth;
    const dark = darkTheme.matches && !printing;
    if (!chart || !width || (width === chart.width && dark === chart.dark)) return;
    Object.assign(chart, { width, dark });
    const dragmode = matchMedia("(pointer: coarse)").matches ? false : "zoom"; // A finger must scroll the page.
    const layout = { ...structuredClone(chart.layout), width, dragmode };
    if (width < NARROW_WIDTH && chart.data[0]?.orientation === "h") wrapNames(layout);
    node.style.height = `${layout.height}px`;
    plotly().react(node, { ...(dark ? inDark : structuredClone)({ data: chart.data, layout }), config: CONFIG });
  }

  /** The saved copy has the title, which on the page is the heading above the chart. */
  function save(node) {
    const { data, layout, title } = shown.get(node);
    const width = Math.max(PRINT_WIDTH, node.clientWidth);
    const lines = title.match(new RegExp(`\\S.{0,${Math.floor(width / 9)}}(?=\\s|$)|\\S+`, "g")) ?? [];
    const room = 14 + 19 * lines.length;
    const heading = { text: lines.map(escape).join("<br>"), font: { size: 15 }, x: 0.01, y: 1, yanchor: "top", pad: { t: 22 } };
    const figure = structuredClone({ data, layout: { ...layout, title: heading, margin: { ...layout.margin, t: layout.margin.t + room } } });
    const filename = title.toLowerCase().match(/[\p{L}\p{N}]+/gu)?.join("-").slice(0, 120);
    plotly().downloadImage(figure, { format: "svg", filename, width, height: layout.height + room });
  }

  const resized = new ResizeObserver((entries) => requestAnimationFrame(() => entries.forEach(({ target }) => draw(target))));
  const nearViewport = new IntersectionObserver(
    (entries) => entries.filter((entry) => entry.isIntersecting).forEach(({ target }) => resized.observe(target)),
    { rootMargin: "400px" },
  );
  addEventListener("beforeprint", () => {
    printing = true;
    for (const node of shown.keys()) if (node.checkVisibility()) draw(node);
  });
  const redraw = () => shown.forEach((chart, node) => chart.width && draw(node));
  addEventListener("afterprint", () => {
    printing = false;
    redraw();
  });
  darkTheme.addEventListener("change", redraw);

  /** The word "simulated" is drawn inside the figure, so that it stays on a saved copy. A text replaces it. */
  function show(node, { data, layout }, title, simulated) {
    const stamp = { text: simulated === true ? "simulated" : escape(simulated), xref: "paper", yref: "paper", x: 0, y: layout.annotations ? 0 : 1, xanchor: "left", yanchor: "bottom", showarrow: false, font: { color: "#7b2a58" } };
    layout = {
      font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#18222d" },
      margin: { l: 10, r: 14, t: 24, b: 10 }, hovermode: "closest", paper_bgcolor: "#ffffff", plot_bgcolor: "#ffffff",
      legend: { orientation: "h", x: 0, y: 0, yref: "container", yanchor: "bottom" }, ...layout,
      annotations: [...(layout.annotations ?? []), ...(simulated ? [stamp] : [])],
    };
    node.style.height = `${layout.height}px`;
    const drawn = shown.get(node)?.width;
    if (!shown.has(node)) node.append(element("button", { className: "save", title: `Save as SVG: ${title}`, onclick: () => save(node) }, "Save SVG"));
    shown.set(node, { data, layout, title });
    if (drawn) draw(node);
    nearViewport.observe(node);
    return node;
  }

  /** Free the charts that have left the page. */
  function freeRemoved() {
    for (const node of shown.keys()) {
      if (node.isConnected) continue;
      shown.delete(node);
      nearViewport.unobserve(node);
      resized.unobserve(node);
      window.Plotly?.purge(node);
    }
  }

  return { short, keepStyles, series, heatmap, heatmapTable, show, freeRemoved };
})();
