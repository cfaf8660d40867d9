// Each barrier's margin, and its outline round the arm.

import { layers } from "./arm.js";
import { el, gauge } from "./kit.js";

const NEAR_MM = 10;
const FARTHEST_MM = 200; // that a plot shows

export function buildBarriers(section, profile) {
  const names = profile.barrier.map((barrier, i) => barrier.name ?? `${barrier.kind} ${i + 1}`);
  const row = el("div", { className: "gauges" });
  section.append(row);
  const gauges = names.map((name) =>
    gauge((status) => {
      const { point, margin_mm: value } = status.barriers[name];
      const blamed = status.barrier === name;
      const note = blamed ? `${name} stopped ${status.point}` : `${point} to ${name}`;
      const plot = Math.min(Math.max(value, 0), FARTHEST_MM);
      return { value, unit: "mm", note, plot, alarm: blamed || value < NEAR_MM };
    })(row.appendChild(el("div"))),
  );
  layers.push(({ line, reach }, status) =>
    profile.barrier.forEach((barrier, i) => {
      const near = status.barriers[names[i]].margin_mm < NEAR_MM;
      for (const path of outline(barrier, reach)) line(path, "red", near ? 2 : 1, near ? 0.8 : 0.35);
    }),
  );
  return (status) => gauges.forEach((update) => update(status));
}

function outline({ kind, normal, offset, center, radius, min, max }, reach) {
  const axes = [[1, 0, 0], [0, 1, 0], [0, 0, 1]];
  if (kind === "sphere") return axes.map((axis) => circle(center, axis, radius));
  if (kind === "plane") {
    const square = Math.hypot(...normal) ** 2;
    const foot = normal.map((part) => (part * offset) / square);
    return [0.35, 0.7, 1.05].map((share) => circle(foot, normal, share * reach));
  }
  if (kind !== "box") return [];
  const corner = (bits) => [0, 1, 2].map((i) => (bits >> i & 1 ? max : min)[i]);
  return [...Array(8).keys()].flatMap((a) =>
    [1, 2, 4].filter((bit) => !(a & bit)).map((bit) => [corner(a), corner(a | bit)]),
  );
}

function circle(center, [x, y, z], radius) {
  const [tilt, swing] = [Math.atan2(Math.hypot(x, y), z), Math.atan2(y, x)];
  const one = [Math.cos(tilt) * Math.cos(swing), Math.cos(tilt) * Math.sin(swing), -Math.sin(tilt)];
  const other = [-Math.sin(swing), Math.cos(swing), 0];
  return Array.from({ length: 49 }, (_, step) => {
    const [cos, sin] = [Math.cos((step * Math.PI) / 24), Math.sin((step * Math.PI) / 24)];
    return center.map((part, i) => part + radius * (cos * one[i] + sin * other[i]));
  });
}
