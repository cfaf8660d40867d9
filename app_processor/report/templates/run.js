// Draws the data that signals.py gathered. Every plot shares one time axis.
"use strict";

const run = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const PALETTE = ["red", "blue", "violet", "green", "orange", "grey"];
const MARGIN = { l: innerWidth < 700 ? 96 : 150, r: 8, t: 8, b: 22 };
const plots = [];

const short = (label, most) => (label.length > most ? `${label.slice(0, most - 1)}…` : label);

function floats(packed) {
  const raw = atob(packed);
  const bytes = new Uint8Array(raw.length);
  for (let i = 0; i < raw.length; i++) bytes[i] = raw.charCodeAt(i);
  return new Float32Array(bytes.buffer);
}

function line(name, points, hue, style = {}) {
  return {
    name, x: floats(points.x), y: floats(points.y), mode: "lines",
    line: { color: colour(hue), width: 1.5, ...style },
    marker: { color: colour(hue), size: 4.5, opacity: 0.7 },
    hovertemplate: "%{y:.5~g}",
  };
}

function key(id, name, hue, kind = "") {
  const item = byId(`${id}-keys`).appendChild(document.createElement("span"));
  const swatch = Object.assign(document.createElement("i"), { className: kind });
  swatch.style.background = hue;
  item.append(swatch, name);
}

// One path for all the spans of a state, since a run can have thousands.
function bands(state, low, high, opacity, all = run.states, hue = state) {
  const spans = all.filter((span) => span[2] === state);
  const path = spans.map(([a, b]) => `M${a},${low}L${b},${low}L${b},${high}L${a},${high}Z`);
  const fill = { fillcolor: colour(hue), opacity, line: { width: 0 }, layer: "below" };
  return spans.length ? [{ type: "path", path: path.join(""), yref: "paper", ...fill }] : [];
}

function level(y, yref = "y") {
  const style = { color: colour("red"), width: 1, dash: "dash" };
  return { type: "line", xref: "paper", x0: 0, x1: 1, yref, y0: y, y1: y, line: style };
}

function sideLabel(label, y) {
  const place = { xref: "paper", x: 0, xanchor: "left", xshift: -MARGIN.l, yref: "paper", y };
  return { text: label, ...place, yanchor: "middle", align: "left", showarrow: false };
}

function yAxis(more) {
  return { fixedrange: true, gridcolor: colour("rule"), zeroline: false, nticks: 4, ...more };
}

// `follow` gives the parts of the layout that depend on the time in view.
function draw(id, height, traces, layout, follow = () => ({})) {
  const tints = ["BRAKE", "HOLD", "FAULT", "DISARMED"].flatMap((state) => bands(state, 0, 1, 0.16));
  const node = byId(id);
  const whole = {
    ...THEME, height, margin: MARGIN, showlegend: false, hovermode: "x unified", dragmode: "zoom",
    xaxis: {
      type: "linear", range: [...run.range], anchor: "free", position: 0, ticksuffix: " s",
      hoverformat: ".3f", gridcolor: colour("rule"), zeroline: false,
      showgrid: !["state", "control"].includes(id), spikecolor: colour("soft"), spikethickness: 1,
    },
    ...layout, ...follow(run.range),
    shapes: [...(id === "state" ? [] : tints), ...(layout.shapes ?? [])],
  };
  const config = { displayModeBar: false, responsive: true, doubleClick: false, showTips: false };
  node.style.height = `${height}px`;
  Plotly.newPlot(node, traces, whole, config);
  node.on("plotly_relayout", (change) => {
    if ("xaxis.range[0]" in change || "xaxis.range[1]" in change) show(node.layout.xaxis.range);
  });
  node.on("plotly_doubleclick", () => show(run.range));
  plots.push({ node, follow });
}

function show([from, to]) {
  byId("reset").disabled = from === run.range[0] && to === run.range[1];
  for (const { node, follow } of plots) {
    Plotly.relayout(node, { "xaxis.range": [from, to], ...follow([from, to]) });
  }
}

function extent(traces, [from, to]) {
  let [low, high] = [Infinity, -Infinity];
  for (const { x, y } of traces) {
    for (let i = 0; i < x.length; i++) {
      if ((x[i + 1] ?? x[i]) < from || (x[i - 1] ?? x[i]) > to) continue;
      if (y[i] < low) low = y[i];
      if (y[i] > high) high = y[i];
    }
  }
  return low <= high ? [low, high] : [0, 0];
}

function drawState() {
  const states = ["TRACK", "BRAKE", "HOLD", "FAULT", "DISARMED"];
  for (const state of states) {
    if (run.states.some((span) => span[2] === state)) key("state", state, colour(state), "band");
  }
  const rows = [
    { kind: "fault", name: "injected", y: 0.84, symbol: "diamond", hue: "violet" },
    { kind: "stop", name: "stops", y: 0.52, symbol: "triangle-down", hue: "ink" },
  ].map((row) => ({ ...row, marks: run.marks.filter((mark) => mark[1] === row.kind) }));
  const traces = rows.map(({ marks, y, symbol, hue }) => ({
    x: marks.map((mark) => mark[0]), y: marks.map(() => y), mode: "markers", hoverinfo: "x+text",
    text: marks.map((mark) => text(short(mark[3], 120))),
    marker: { symbol, size: 9, color: colour(hue) },
  }));
  // Only the labels that have room at this zoom.
  const labels = ([from, to]) => {
    const pixels = (byId("state").clientWidth - MARGIN.l - MARGIN.r) / (to - from);
    const width = (label) => (6.5 * label.length + 14) / pixels;
    const found = [sideLabel("governor", 0.17)];
    for (const { marks, name, y, hue } of rows) {
      if (marks.length) found.push(sideLabel(name, y));
      marks.forEach(([x, , label], i) => {
        const room = Math.min(marks[i + 1]?.[0] ?? to, to) - x;
        if (x < from || room < width(label)) return;
        const place = { x, y, xanchor: "left", xshift: 6, showarrow: false };
        found.push({ text: text(label), ...place, font: { color: colour(hue), size: 12 } });
      });
    }
    for (const [start, end, state] of run.states) {
      const [a, b] = [Math.max(start, from), Math.min(end, to)];
      if (b - a < width(state)) continue;
      const font = { color: "#18212f", size: 10 };
      found.push({ text: state, x: (a + b) / 2, y: 0.17, showarrow: false, font });
    }
    return { annotations: found };
  };
  const shapes = states.flatMap((state) => bands(state, 0, 0.34, 1));
  const yaxis = yAxis({ range: [0, 1], visible: false });
  draw("state", 90, traces, { shapes, yaxis, hovermode: "closest" }, labels);
}

function drawControl() {
  if (!run.spans.control) return;
  const rows = [
    ["in control", run.spans.control, 0.75, { policy: "blue", operator: "orange", reset: "grey" }],
    ["episodes", run.spans.episodes, 0.25, { success: "green", failure: "red", episode: "violet" }],
  ].filter(([, spans]) => spans.length);
  const shapes = rows.flatMap(([, spans, y, hues]) => Object.entries(hues).flatMap(([name, hue]) => {
    const found = bands(name, y - 0.2, y + 0.2, 1, spans, hue);
    if (found.length) key("control", name, colour(hue), "band");
    return found.map((band) => ({ ...band, line: { color: colour("card"), width: 1 } }));
  }));
  const annotations = rows.map(([name, , y]) => sideLabel(name, y));
  const yaxis = yAxis({ range: [0, 1], visible: false });
  draw("control", 84, [{ x: [], y: [] }], { shapes, annotations, yaxis });
}

function drawMotion() {
  key("motion", "proposed", colour("orange"), "dot");
  key("motion", "commanded", colour("blue"));
  key("motion", "measured", colour("grey"));
  const count = run.joints.length;
  const rows = run.joints.map((joint, i) => {
    const number = i ? i + 1 : "";
    const traces = [
      { ...line("proposed", joint.proposed, "orange"), mode: "markers" },
      // Plotly's simplified line would show a held joint as drifting.
      line("measured", joint.measured, "grey", { simplify: false }),
      line("commanded", joint.command, "blue", { simplify: false }),
    ].map((trace) => ({ ...trace, yaxis: `y${number}` }));
    return { joint, number, traces, domain: [1 - (i + 0.92) / count, 1 - (i + 0.04) / count] };
  });
  const annotations = rows.map(({ joint, domain }) => {
    const name = text(short(joint.name, MARGIN.l > 100 ? 16 : 9));
    const label = `<span style="color:${colour("ink")};font-size:12px">${name}</span>`;
    return sideLabel(`${label}<br>${joint.unit}`, (domain[0] + domain[1]) / 2);
  });
  const shapes = rows.flatMap(({ joint, number }) =>
    [joint.min, joint.max].map((end) => level(end, `y${number}`)));
  const fit = (range) => Object.fromEntries(rows.map(({ joint, number, traces, domain }) => {
    const [low, high] = extent(traces, range);
    // A joint that stands still should look still, until one zooms in on it.
    const view = (range[1] - range[0]) / (run.range[1] - run.range[0] || 1);
    const pad = 0.08 * (high - low) + (1e-4 + 5e-3 * view) * (joint.max - joint.min);
    return [`yaxis${number}`, yAxis({ domain, range: [low - pad, high + pad] })];
  }));
  const height = 30 + count * Math.max(76, 240 / count);
  draw("motion", height, rows.flatMap((row) => row.traces), { annotations, shapes }, fit);
}

// A plot of amounts from zero, with a dashed line at `limit` if there is one.
function drawAmounts(id, height, traces, unit, limit = 0, keyed = traces) {
  for (const trace of keyed) key(id, trace.name, trace.line.color);
  const layout = { annotations: [sideLabel(unit, 0.5)], shapes: limit ? [level(limit)] : [] };
  draw(id, height, traces, layout, (range) => {
    const top = Math.max(extent(traces, range)[1], limit, 3);
    return { yaxis: yAxis({ range: [-0.03 * top, 1.08 * top] }) };
  });
}

function drawMargins() {
  if (!run.margins.length) return byId("margins").parentNode.remove();
  const hue = (i) => PALETTE[1 + (i % (PALETTE.length - 1))];
  const traces = run.margins.map(([name, points], i) => {
    key("margins", name, colour(hue(i)));
    return line(text(name), points, hue(i));
  });
  draw("margins", 160, traces, { annotations: [sideLabel("mm", 0.5)], shapes: [level(0)] }, (range) => {
    const [low, high] = extent(traces, range);
    const [bottom, top] = [Math.min(low, 0), Math.max(Math.min(high, Math.max(low, 0) + 250), 10)];
    return { yaxis: yAxis({ range: [bottom - 0.05 * top, 1.08 * top] }) };
  });
}

function drawGauge(id, unit, limit) {
  if (!run.gauges[id]) return byId(id).parentNode.remove();
  const traces = run.gauges[id].map((points, i) => {
    const [name, hue] = [run.joints[i].name, PALETTE[(i + 1) % PALETTE.length]];
    key(id, name, colour(hue));
    return line(text(name), points, hue, { width: 1, dash: i < PALETTE.length ? "solid" : "dot" });
  });
  drawAmounts(id, 140, traces, unit, limit, []);
}

drawState();
drawControl();
drawMotion();
drawMargins();
drawAmounts("use", 190, [
  line("jerk", run.use.jerk, "grey", { width: 1 }),
  line("acceleration", run.use.acceleration, "violet", { width: 1 }),
  line("velocity", run.use.velocity, "blue"),
  line("range", run.use.position, "green"),
], "% of the limit", 100);
drawGauge("load", "% of the greatest");
drawGauge("temperature", "°C");
drawGauge("heat", "%", 100);
drawAmounts("age", 140, [line("age", run.age, "blue")], "ms", run.lease);
key("age", `lease, ${run.lease} ms`, colour("red"));
drawAmounts("counts", 120, Object.entries(run.counts).map(([name, points], i) =>
  line(name, points, PALETTE[i % PALETTE.length], { shape: "hv" })), "count");
if (run.timed) {
  drawAmounts("lateness", 140, [line("lateness", run.lateness, "blue", { width: 1 })], "µs");
} else {
  byId("lateness").outerHTML = "<p>Zero on every tick, as it always is in virtual time.</p>";
}

byId("reset").onclick = () => show(run.range);
for (const button of document.querySelectorAll("[data-at]")) {
  button.onclick = () => {
    show([Number(button.dataset.at) - 0.5, Number(button.dataset.at) + 1]);
    document.querySelector("#arm, .plots").scrollIntoView({ behavior: "smooth" });
  };
}
