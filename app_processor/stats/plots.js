// Draws the figure in the element before this script, in the page's own colours.
((node, { traces, x, y }) => addEventListener("DOMContentLoaded", () => {
  const style = getComputedStyle(document.body);
  const colour = (name) => style.getPropertyValue(`--${name}`).trim();
  const axis = ({ title, ...more }) => ({
    title: { text: title, standoff: 8 }, gridcolor: colour("rule"), zeroline: false,
    exponentformat: more.type === "log" ? "power" : "none", automargin: true, ...more,
  });
  const drawn = traces.map(({ hue, line, ...trace }) => ({
    mode: "lines", hovertemplate: "%{x:.3~g}, %{y:.4~g}", ...trace,
    line: { color: colour(hue), width: 1.5, ...line }, fillcolor: `${colour(hue)}26`,
    marker: { color: colour(hue), size: 4.5 },
  }));
  Plotly.newPlot(node, drawn, {
    xaxis: axis(x), yaxis: axis(y), margin: { l: 60, r: 12, t: 28, b: 40 },
    paper_bgcolor: "transparent", plot_bgcolor: "transparent",
    font: { family: style.fontFamily, size: 11, color: colour("soft") },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
  }, { displayModeBar: false, responsive: true, showTips: false });
}))(document.currentScript.previousElementSibling, FIGURE);
