// The arm, drawn from the profile's own kinematics.

import { History, colour, el, surface } from "./kit.js";

const SI = { rad: 1, deg: Math.PI / 180, m: 1, mm: 1e-3 };
const [X, Y, Z] = [[1, 0, 0], [0, 1, 0], [0, 0, 1]];
const TRAIL = 60; // status messages

const add = (a, b) => a.map((value, i) => value + b[i]);
const times = (a, k) => a.map((value) => value * k);
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [0, 1, 2].map((i) => a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3]);

function turn(v, axis, angle) {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return add(add(times(v, cos), times(cross(axis, v), sin)), times(axis, dot(axis, v) * (1 - cos)));
}

/** Each link as [from, to] in metres, the links to the profile's points last. */
export function skeleton(profile, positions) {
  const frames = new Map([["base", (v) => v]]);
  const links = [];
  let previous = "base";
  for (const joint of profile.joint) {
    const parent = frames.get(joint.parent ?? previous);
    const axis = times(joint.axis, 1 / Math.hypot(...joint.axis));
    const position = positions(joint.name);
    const share = (position - joint.min) / (joint.max - joint.min);
    const amount = joint.unit in SI ? position * SI[joint.unit] : share;
    const slides = joint.unit === "m" || joint.unit === "mm";
    const frame = (v) => {
      const moved = slides ? add(v, times(axis, amount)) : turn(v, axis, amount);
      const turned = [X, Y, Z].reduce((w, about, i) => turn(w, about, joint.rpy[i]), moved);
      return parent(add(turned, joint.origin ?? [0, 0, 0]));
    };
    frames.set((previous = joint.name), frame);
    links.push([parent([0, 0, 0]), frame([0, 0, 0])]);
  }
  for (const point of profile.point) links.push([[0, 0, 0], point.offset].map(frames.get(point.joint)));
  return links;
}

/** Functions (scene, status) that draw more under the arm. `scene.line` takes points in metres. */
export const layers = [];

export function buildArm(section, profile) {
  const canvas = el("canvas");
  const stage = el("div", { className: "stage" }, canvas);
  section.append(stage);
  layers.length = 0; // those of an earlier profile
  const middle = (name) => profile.joint.map((j) => j.name === name && (j.min + j.max) / 2).find((v) => v !== false);
  const length = ([from, to]) => Math.hypot(...add(to, times(from, -1)));
  const reach = 0.7 * skeleton(profile, middle).reduce((sum, link) => sum + length(link), 0) || 1;
  const eye = { around: 0.45, above: 0.4 };
  const trail = new History();
  stage.onpointerdown = (event) => stage.setPointerCapture(event.pointerId);
  stage.onpointermove = (event) => {
    if (!event.buttons) return;
    eye.around += event.movementX / 120;
    eye.above = Math.min(Math.max(eye.above + event.movementY / 120, 0), Math.PI / 2);
  };

  return (status) => {
    const [context, width, height] = surface(canvas);
    const scale = Math.min(width / 1.9, height / 1.15) / reach;
    const view = (v) => turn(turn(add(v, [-0.3 * reach, 0, -0.22 * reach]), Z, eye.around), X, eye.above);
    const line = (points, tone, thickness, alpha = 1) => {
      Object.assign(context, { strokeStyle: colour(tone), lineWidth: thickness, globalAlpha: alpha });
      context.beginPath();
      for (const [x, , z] of points.map(view)) context.lineTo(width / 2 + x * scale, height / 2 - z * scale);
      context.lineTo(width / 2 + view(points.at(-1))[0] * scale + 0.01, height / 2 - view(points.at(-1))[2] * scale);
      context.stroke();
    };
    const thick = 0.05 * reach * scale;
    const pose = (key) => skeleton(profile, (name) => status.joints[name][key]);
    const links = pose("measured");

    floor(line, reach);
    for (const layer of layers) layer({ context, line, scale, reach }, status);
    for (const link of links) line(link.map(([x, y]) => [x, y, 0]), "rule", thick);
    const tip = links[profile.joint.length] ?? links.at(-1);
    const path = trail.add(tip[1]).slice(-TRAIL).map(([, point]) => point);
    path.slice(1).forEach((point, i) => line([path[i], point], "blue", 2, i / path.length));
    if (status.torque) for (const link of pose("command")) line(link, "ink", 2, 0.5);
    const depth = ([from, to]) => view(add(from, to))[1];
    for (const link of links.toSorted((a, b) => depth(b) - depth(a))) {
      const size = links.indexOf(link) < profile.joint.length ? thick : 0.6 * thick;
      line(link, "edge", size + 2.5);
      line(link, status.torque ? "arm" : "DISARMED", size);
    }
    profile.joint.forEach((joint, i) => {
      const blamed = joint.name === status.joint;
      line([links[i][1]], blamed ? "FAULT" : "edge", thick * (blamed ? 1.8 : 0.45));
    });
  };
}

function floor(line, reach) {
  const rim = (radius, angle) => [radius * Math.cos(angle), radius * Math.sin(angle), 0];
  const angles = (count) => Array.from({ length: count + 1 }, (_, i) => (2 * Math.PI * i) / count);
  for (const share of [0.25, 0.5, 0.75, 1]) line(angles(48).map((a) => rim(share * reach, a)), "rule", 1);
  for (const angle of angles(12)) line([rim(0.25 * reach, angle), rim(reach, angle)], "rule", 1);
}
