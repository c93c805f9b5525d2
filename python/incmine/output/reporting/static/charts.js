// Plotly draws the lines and axes. Names and values stand beside them as ordinary text, so they wrap,
// a screen reader hears them, and no item ever reaches Plotly's own markup.
"use strict";
(() => {
  const { isTime, x, windows, columns } = JSON.parse(document.getElementById("data").textContent);
  const SYMBOLS = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down"];  // as in page.css
  const MARGIN = { l: 52, r: 22, t: 8, b: isTime ? 42 : 28 };
  const PIXELS_A_MARKER = 70;
  const DAY = 86400000;
  const [first, last] = [x[0], Math.max(x.at(-1), x[0] + 1)];
  const onAxis = (place) => (isTime ? new Date(place).toISOString().slice(0, -1) : place);
  const number = (n) => n.toLocaleString("en");
  const nearest = (place) =>
    x.reduce((best, at, n) => (Math.abs(at - place) < Math.abs(x[best] - place) ? n : best), 0);

  // As in wording.py, but a rate may pass 100%.
  function percent(share) {
    if (share === 0 || share === 1) return `${100 * share}%`;
    if (share < 0.01) return `${(100 * share).toPrecision(2)}%`;
    return `${(100 * (share < 1 ? Math.min(share, 0.999) : share)).toFixed(1)}%`;
  }

  function heights({ values, of }) {
    if (of === undefined) return columns[values];
    return columns[values].map((count, n) => (count === null || !columns[of][n] ? null : count / columns[of][n]));
  }

  function valueText({ values, of }, n, isShare) {
    const [value, total] = [columns[values][n], columns[of]?.[n]];
    if (total === undefined) return isShare ? percent(value) : number(value);
    if (value === null) return "not known";
    return total ? `${number(value)} of ${number(total)} (${percent(value / total)})` : "no transactions";
  }

  function draw(canvas, { series, marks, isShare }) {
    const style = getComputedStyle(canvas);
    const colour = (name) => style.getPropertyValue(`--${name}`).trim();
    const width = canvas.clientWidth;
    const every = Math.ceil((x.length * PIXELS_A_MARKER) / width);
    const lines = series.map(heights);
    const traces = lines.flatMap((y, k) => {
      const color = colour(`line-${k + 1}`);
      const isAlone = (n) => (y[n - 1] ?? null) === null && (y[n + 1] ?? null) === null;
      const isDue = (n) => lines.length > 1 && n % every === Math.floor((k * every) / lines.length);
      const marked = [...y.keys()].filter((n) => y[n] !== null && (isDue(n) || isAlone(n)));
      const marker = { color, symbol: SYMBOLS[k], size: 9, line: { color: colour("card"), width: 1 } };
      return [
        { x: x.map(onAxis), y, mode: "lines", line: { color, width: 2 } },
        { x: marked.map((n) => onAxis(x[n])), y: marked.map((n) => y[n]), mode: "markers", marker, cliponaxis: false },
      ];
    });
    const shapes = marks.map(([from, to]) => ({
      x0: onAxis(from), x1: onAxis(to), yref: "paper", y0: 0, y1: 1, layer: "below",
      ...(from === to
        ? { type: "line", line: { color: colour("quiet"), width: 1.5, dash: "5px,4px" } }
        : { type: "rect", fillcolor: colour("band"), line: { width: 0 } }),
    }));
    const highest = Math.max(...lines.flat()) || 1;
    const axis = { gridcolor: colour("rule"), zerolinecolor: colour("quiet"), automargin: false };
    const layout = {
      width, height: canvas.clientHeight, margin: MARGIN, shapes, showlegend: false,
      paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)",
      font: { family: style.fontFamily, size: 12, color: colour("quiet") },
      xaxis: {
        ...axis, type: isTime ? "date" : "linear", range: [first, last].map(onAxis), tickangle: 0,
        nticks: Math.max(5, Math.floor(width / 90)), showgrid: false, zeroline: false,
        ticks: "outside", tickcolor: colour("quiet"),
        tickformatstops: isTime ? [
          { dtickrange: [null, 59999], value: "%H:%M:%S\n%-d %b" },
          { dtickrange: [60000, DAY - 1], value: "%H:%M\n%-d %b" },
          { dtickrange: [DAY, 27 * DAY], value: "%-d %b\n%Y" },
          { dtickrange: [27 * DAY, null], value: "%b\n%Y" },
        ] : [{ dtickrange: [null, null], value: last < 1e6 && width > 450 ? ",~r" : "~s" }],
      },
      yaxis: {
        ...axis, range: [0, 1.06 * highest], nticks: 6, ticklabelstandoff: 4,
        tickformat: isShare ? ".3~%" : "~s", dtick: !isShare && highest < 5 ? 1 : undefined,
      },
    };
    Plotly.react(canvas, traces, layout, { staticPlot: true });
  }

  function setUp(figure) {
    const chart = JSON.parse(figure.dataset.chart);
    const [plot, cursor, label] = [".plot", ".cursor", ".window"].map((name) => figure.querySelector(name));
    const canvas = plot.firstElementChild;
    let at = null;

    function moveTo(n) {
      n = Math.min(Math.max(n, 0), x.length - 1);
      if (n === at) return;
      plot.classList.toggle("is-used", at !== null);
      at = n;
      const part = (x[at] - first) / (last - first);
      cursor.style.left = `calc(${MARGIN.l}px + (100% - ${MARGIN.l + MARGIN.r}px) * ${part})`;
      const isMarked = chart.markName && chart.marks.some(([place]) => place === x[at]);
      label.textContent = windows[at] + (isMarked ? ` (${chart.markName})` : "");
      figure.querySelectorAll(".value").forEach((value, k) => {
        value.textContent = valueText(chart.series[k], at, chart.isShare);
      });
    }

    function point(event) {
      const box = plot.getBoundingClientRect();
      const part = (event.clientX - box.left - MARGIN.l) / (box.width - MARGIN.l - MARGIN.r);
      moveTo(nearest(first + part * (last - first)));
    }

    plot.addEventListener("pointerdown", point);
    plot.addEventListener("pointermove", point);
    plot.addEventListener("keydown", (event) => {
      const steps = { ArrowLeft: -1, ArrowRight: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity };
      if (!(event.key in steps) || event.altKey) return;
      event.preventDefault();
      moveTo(at + steps[event.key]);
    });
    for (const button of figure.querySelectorAll("[data-step]")) {
      button.addEventListener("click", () => moveTo(at + Number(button.dataset.step)));
    }
    cursor.style.bottom = `${MARGIN.b}px`;
    const known = x.findLastIndex((_, n) => chart.series.every(({ values }) => columns[values][n] !== null));
    moveTo(known < 0 ? Infinity : known);

    const redraw = () => canvas.clientWidth && draw(canvas, chart);
    new ResizeObserver(redraw).observe(plot);  // also when it is first shown
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
    matchMedia("print").addEventListener("change", redraw);
  }

  document.querySelectorAll(".chart").forEach(setUp);
  const dialog = document.querySelector("dialog");
  document.addEventListener("click", ({ target }) => {
    if (target.matches(".closes")) dialog.close();
    if (!target.matches(".opens")) return;
    dialog.querySelectorAll(".js-plotly-plot").forEach((canvas) => Plotly.purge(canvas));
    dialog.lastElementChild.replaceChildren(target.nextElementSibling.content.cloneNode(true));
    setUp(dialog.querySelector(".chart"));
    dialog.showModal();
  });
})();
