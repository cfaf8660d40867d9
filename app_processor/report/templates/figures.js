// Draws the figures of the macro `plots`, and defines what run.js shares with them.
"use strict";

const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
// Plotly reads tags in its labels, so a user's text is escaped.
const text = (raw) => raw.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");
const THEME = {
  paper_bgcolor: "transparent", plot_bgcolor: "transparent",
  font: { family: getComputedStyle(document.body).fontFamily, size: 11, color: colour("soft") },
  hoverlabel: { bgcolor: colour("card"), bordercolor: colour("rule"), font: { color: colour("ink") } },
};

// A figure of figures.py as Plotly's data and layout, in the page's colours.
function themed({ traces, x, y, layout }) {
  const axis = ({ title, ...more }) => ({
    title: { text: text(title), standoff: 8 }, gridcolor: colour("rule"), zeroline: false,
    exponentformat: more.type === "log" ? "power" : "none", automargin: true, ...more,
  });
  const data = traces.map(({ name, hue, line, shade = 0.15, size = 4.5, ...trace }) => ({
    name: text(name), mode: "lines", hovertemplate: "%{x:.6~g}, %{y:.4~g}", ...trace,
    line: { color: colour(hue), width: 1.5, ...line }, marker: { color: colour(hue), size },
    fillcolor: colour(hue) + Math.round(255 * shade).toString(16).padStart(2, "0"),
  }));
  const legend = { orientation: "h", x: 0, y: 1, yanchor: "bottom" };
  const frame = { height: 300, margin: { l: 60, r: 12, t: 28, b: 40 }, legend };
  return { data, layout: { ...THEME, ...frame, xaxis: axis(x), yaxis: axis(y), ...layout } };
}

for (const source of document.querySelectorAll(".figures > script")) {
  const [node, figure] = [source.previousElementSibling, JSON.parse(source.textContent)];
  const { data, layout } = figure.traces ? themed(figure) : figure;
  node.style.height = layout.height ? `${layout.height}px` : "80vh";
  // Side by side, the toolbar would cover the legend.
  const displayModeBar = node.parentNode.querySelectorAll("script").length === 1 && "hover";
  Plotly.newPlot(node, data, layout, { displayModeBar, displaylogo: false, responsive: true, showTips: false });
}
