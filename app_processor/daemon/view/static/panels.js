// The panels, in order. Each takes `span` of 12 columns and `rows`, and is shown if `when(status, profile)`.
// `build(section, profile, send)` fills it once, and returns a function that takes each status.

import { buildBarriers } from "./barriers.js";
import { buildControl, buildEpisodes } from "./control.js";
import { buildDrift } from "./drift.js";
import { buildHeat } from "./heat.js";
import { el, gauge, place, say, sentence } from "./kit.js";

const RATES = ["velocity", "acceleration", "jerk"];
const total = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);

/** It is loaded apart from the rest, so that Stop does not wait for it. */
function buildArm(section, profile) {
  const element = section.appendChild(el("div", { className: "stage" }));
  let show;
  import("./stage.js").then(({ Moments, Stage }) => {
    let stage;
    show = ({ moment, torque, joint, map, obstacles }) => {
      if (!moment || !profile.scene) return;
      const moments = new Moments(moment);
      stage ??= new Stage(element, profile.scene);
      stage.include(moments);
      stage.surround({ map, obstacles });
      stage.show(moments, 0, torque, profile.joint.findIndex(({ name }) => name === joint));
    };
  });
  return (status) => show?.(status);
}

function buildJoints(section, profile) {
  const heads = ["", "Position in its range", "", "Velocity", "Acceleration", "Jerk"];
  const table = el("table", {}, el("tr", {}, ...heads.map((text) => el("th", {}, text))));
  section.append(table);
  const rows = profile.joint.map((joint) => {
    const [measured, command, figure] = [el("i"), el("b"), el("span")];
    const meters = RATES.map(() => el("div", { className: "meter" }));
    const range = el("div", { className: "range" }, measured, command);
    range.title = `${joint.min} to ${joint.max} ${joint.unit}. The dot is measured, the bar commanded.`;
    const unit = el("small", {}, ` ${joint.unit.replace("normalized", "")}`);
    const cells = [[joint.name], [range], [figure, unit], ...meters.map((meter) => [meter])];
    table.append(el("tr", {}, ...cells.map((parts) => el("td", {}, ...parts))));
    const span = joint.max - joint.min;
    return (status) => {
      const now = status.joints[joint.name];
      place(measured, (now.measured - joint.min) / span);
      place(command, (now.command - joint.min) / span);
      say(figure, now.measured.toFixed(span > 50 ? 1 : 3));
      RATES.forEach((rate, index) => {
        const use = now.limit_use[rate];
        place(meters[index], use);
        say(meters[index], `${Math.round(100 * use)}%`);
        meters[index].classList.toggle("full", use > 0.95 || now.limited.includes(rate));
      });
    };
  });
  return (status) => rows.forEach((update) => update(status));
}

const evidence = ({ evidence: { age_ms, lease_ms } }) => ({
  value: age_ms,
  unit: "ms",
  limit: lease_ms,
  alarm: age_ms > lease_ms,
  note: `The arm brakes at the lease, ${lease_ms} ms.`,
});

const latency = ({ policy }) => ({
  value: policy.latency_ms,
  unit: "ms a call",
  note: policy.loading ? `Loading ${policy.loading}`
    : policy.state === "ready" ? `Ready. Restarts: ${policy.restarts}.`
    : sentence(policy.state),
});

function linkErrors() {
  let before;
  return ({ link }) => {
    const refused = total(link.chunks_refused);
    const value = link.bad_frames + refused + link.bad_replies;
    const plot = Math.max(value - (before ?? value), 0);
    before = value;
    const drives = link.bad_replies ? `, ${link.bad_replies} bad replies from drives` : "";
    const note = `${link.bad_frames} corrupt, ${refused} refused${drives}.`;
    return { value, plot, unit: `in ${link.chunks_admitted.toLocaleString("en")} chunks`, note };
  };
}

const lateness = ({ governor }) => ({
  value: governor.lateness_us,
  unit: "µs",
  note: governor.real_time.join(", ") || (governor.pid ? "No real-time priority." : governor.name),
});

function buildFaults(section, profile, send, { faults }) {
  const button = ([kind, [label, hint]]) =>
    el("button", { onclick: () => send("inject", { kind }) }, label, el("small", {}, hint));
  section.append(el("div", { className: "buttons faults" }, ...Object.entries(faults).map(button)));
  return () => {};
}

function buildEvents(section) {
  const list = el("ol");
  section.append(list);
  let shown;
  return ({ events }) => {
    if (shown === (shown = JSON.stringify(events.at(-1)))) return;
    list.replaceChildren(
      ...events.toReversed().map(({ time, level, text, state }) => {
        const when = el("time", {}, new Date(time).toLocaleTimeString("en-GB"));
        const row = el("li", {}, when, el("span", { className: state ? "" : level }, text));
        row.style.setProperty("--dot", `var(--${state ?? "rule"})`);
        return row;
      }),
    );
  };
}

const buildRecord = (section) => {
  const [figure, note] = [el("p", { className: "figure" }), el("p", { className: "note" })];
  const [used, budget] = [el("span"), el("small")];
  figure.append(used, budget);
  section.append(figure, note);
  const megabytes = (bytes) => `${Math.round(bytes / 1e6).toLocaleString("en")} MB`;
  return ({ record }) => {
    say(used, record.error ? "Not recording" : megabytes(record.bytes));
    say(budget, record.error ? "" : `of ${megabytes(record.budget_bytes)}, part ${record.part}`);
    say(note, record.error || record.folder);
    used.className = record.error ? "warning" : "";
  };
};

export const panels = [
  { title: "Arm", hint: "Drag to look around", span: 5, live: true, build: buildArm,
    rows: (status) => (status.faults ? 2 : 1), when: (status, profile) => profile.drawn },
  { title: "Break something", hint: "Simulation only", build: buildFaults,
    span: (status, profile) => (profile.drawn ? 7 : 12), when: (status) => status.faults },
  { title: "Joints", hint: "Share of each limit in use", live: true, build: buildJoints,
    span: (status, profile) => (profile.drawn ? 7 : 12) },
  { title: "In control", span: 7, live: true, build: buildControl, when: (status) => status.control },
  { title: "Episode", hint: "Marks go into the record", build: buildEpisodes,
    span: (status) => (status.control ? 5 : 12) },
  { title: "Evidence age", span: 3, live: true, build: gauge(evidence) },
  { title: "Policy latency", span: 3, live: true, build: gauge(latency) },
  { title: "Link errors", span: 3, live: true, build: gauge(linkErrors()) },
  { title: "Tick lateness", span: 3, live: true, build: gauge(lateness) },
  { title: "Barriers", hint: "Margin of the commanded pose", span: 12, live: true, build: buildBarriers,
    when: (status) => Object.keys(status.barriers).length },
  { title: "Load and heat", hint: "The arm stops at a heat of 100%", span: 12, live: true, build: buildHeat },
  { title: "Events", span: 12, build: buildEvents },
  { title: "Drift", hint: "Evidence of a change, by episode", span: 12, build: buildDrift,
    when: (status) => status.drift },
  { title: "Record", span: 12, build: buildRecord, when: (status) => status.record },
];
