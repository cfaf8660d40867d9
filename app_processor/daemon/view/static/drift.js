// The drift monitors' martingales by episode, on a logarithmic scale.

import { colour, el, say, surface } from "./kit.js";

const HUES = ["blue", "orange", "TRACK", "SILENT", "DISARMED", "ink"]; // as in the report
const DASHES = [[], [7, 4], [2, 3]];
const LOW = -3;
const [LEFT, RIGHT, TOP, BOTTOM] = [44, 14, 4, 18]; // margins

/** What a standing alarm does to the arm, if anything. */
export const driftResponse = (drift) =>
  ({ slow: "A drift alarm slows the policy.", stop: "A drift alarm forbids motion." })[drift?.response];

export function buildDrift(section) {
  const [headline, note, keys] = [el("p"), el("p", { className: "note" }), el("p", { className: "note keys" })];
  const canvas = el("canvas", { className: "drift" });
  section.append(headline, canvas, keys, note);
  let shown;
  return ({ drift }) => {
    const news = [drift.text, drift.episodes, drift.error, section.clientWidth, colour("ink")].join();
    if (news === shown) return;
    shown = news;
    say(headline, drift.text);
    say(note, [driftResponse(drift), drift.advice, drift.error].filter(Boolean).join(" "));
    headline.className = drift.first === null ? "" : "warning";
    canvas.hidden = !drift.episodes;
    keys.replaceChildren(...(drift.episodes ? draw(canvas, drift) : []));
  };
}

/** Returns the legend's entries. */
function draw(canvas, { log10_martingales: paths, log10_threshold: threshold, alarms, episodes }) {
  const [context, width, height] = surface(canvas);
  const count = Math.max(...Object.values(paths).map((levels) => levels.length));
  const [first, high] = [episodes - count, threshold + 2];
  const x = (at) => LEFT + ((width - LEFT - RIGHT) * at) / (count - 1 || 1);
  const y = (level) =>
    TOP + ((height - TOP - BOTTOM) * (high - Math.min(Math.max(level, LOW), high))) / (high - LOW);
  const line = (hue, dash, points) => {
    context.beginPath();
    context.strokeStyle = colour(hue);
    context.setLineDash(dash);
    for (const point of points) context.lineTo(...point);
    context.stroke();
  };
  const label = (text, textAlign, left, top) => {
    Object.assign(context, { textAlign, fillStyle: colour("soft"), font: "11px system-ui, sans-serif" });
    context.fillText(text, left, top);
  };
  for (const [text, hue, dash, level] of [["1", "rule", [], 0], ["alarm", "red", [3, 4], threshold]]) {
    line(hue, dash, [[LEFT, y(level)], [width - RIGHT, y(level)]]);
    label(text, "right", LEFT - 6, y(level) + 4);
  }
  for (let at = 0; at < count; at += Math.ceil((count * 90) / width)) {
    label(first + at, "center", x(at), height - 3);
  }
  context.lineWidth = 1.5;
  return Object.entries(paths).map(([tap, levels], index) => {
    const [hue, style] = [HUES[index % HUES.length], Math.floor(index / HUES.length) % DASHES.length];
    line(hue, DASHES[style], levels.map((level, at) => [x(at), y(level)]));
    const swatch = el("b", {}, ["━ ", "╍ ", "┅ "][style]);
    swatch.style.color = colour(hue);
    return el("span", {}, swatch, alarms[tap] === null ? tap : el("b", {}, `${tap}, alarm at ${alarms[tap]}`));
  });
}
