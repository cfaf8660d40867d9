// The connection to the daemon, the state at the top of the page, and its buttons.

import { driftResponse } from "./drift.js";
import { History, colour, el, say, sentence, surface } from "./kit.js";
import { panels } from "./panels.js";

const HEADLINES = {
  DISARMED: "Disarmed",
  HOLD: "Holding",
  TRACK: "Moving",
  BRAKE: "Braking",
  FAULT: "Stopped by a fault",
  DISCONNECTED: "No governor",
  SILENT: "No contact",
};
const SILENCE_MS = 1500; // after this long without a status, the page shows that contact is lost
const $ = (id) => document.getElementById(id);
const states = new History();
let socket, profile, updates, silence, refusalTimer;

function send(command, fields = {}) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ command, ...fields }));
  else refuse("not sent, as there is no contact; use the emergency stop");
}

function refuse(text) {
  say($("refusal"), sentence(text));
  $("refusal").hidden = false;
  clearTimeout(refusalTimer);
  refusalTimer = setTimeout(() => ($("refusal").hidden = true), 8000);
}

function showState({ state, text, advice, armed }) {
  const known = state !== "SILENT" && state !== "DISCONNECTED";
  const headline = state === "HOLD" && !armed ? "Stopped" : HEADLINES[state];
  document.body.dataset.state = state;
  document.body.style.setProperty("--tone", `var(--${state})`);
  document.title = `${headline} · tickguard`;
  say($("headline"), headline);
  say($("state"), known ? state : "");
  say($("cause"), sentence(text));
  say($("advice"), advice);
  $("acknowledge").hidden = state !== "FAULT";
  $("arm").disabled = !known || armed || state === "FAULT";
  $("disarm").disabled = !known;

  const [context, width, height] = surface($("timeline"));
  let shown;
  for (const [x, name] of [[0, "rule"], ...states.add(state)]) {
    if (name === shown) continue;
    context.fillStyle = colour((shown = name));
    context.fillRect(Math.min(x * width, width - 2), 0, width, height);
  }
}

function showSilence(text) {
  const advice = "The arm's state is not known here. If the daemon has gone, the governor stops it.";
  showState({ state: "SILENT", text, advice });
}

function build(status) {
  const value = (field) => (typeof field === "function" ? field(status, profile) : field);
  const shown = panels.filter(({ when = true }) => value(when));
  const sections = shown.map(({ title, hint = "", span, live }) => {
    const heading = el("div", { className: "title" }, el("h2", {}, title), el("small", {}, hint));
    const section = el("section", { className: live ? "live" : "", ariaLabel: title }, heading);
    section.style.setProperty("--span", value(span));
    return section;
  });
  document.querySelector("main").replaceChildren(...sections);
  return shown.map((panel, index) => panel.build(sections[index], profile, send, status));
}

function showStatus(status) {
  const { policy } = status;
  const advice = [driftResponse(status.drift), status.advice].filter(Boolean).join(" ");
  showState({ ...status, advice });
  const badges = [status.robot, status.simulated && "simulated", policy.name, policy.task];
  $("badges").replaceChildren(...badges.filter(Boolean).map((text) => el("span", {}, text)));
  updates ??= build(status);
  for (const update of updates) update(status);
}

function connect() {
  socket = new WebSocket(`ws://${location.host}/live?${location.hash.slice(1)}`);
  let newest;
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.profile) [profile, updates] = [message.profile, undefined];
    if (message.refused) refuse(message.refused);
    if (message.done) $("refusal").hidden = true;
    if (message.silent) showSilence("the daemon does not answer");
    if (!message.status) return;
    // A slow computer skips to the newest status, and never falls behind the arm.
    if (!newest) setTimeout(() => showStatus([newest, (newest = undefined)][0]));
    newest = message.status;
    clearTimeout(silence);
    silence = setTimeout(showSilence, SILENCE_MS, "no status has come lately");
  };
  socket.onclose = () => {
    clearTimeout(silence);
    showSilence("the view has ended, or this is not the whole address that tickguard printed");
    setTimeout(connect, 1000);
  };
}

// A stop goes out as the button or the key goes down, whatever has the focus.
$("stop").onpointerdown = () => send("stop");
$("stop").onclick = (event) => event.detail || send("stop");
for (const kind of ["keydown", "keyup"]) {
  addEventListener(kind, (event) => {
    if (event.code !== "Space") return;
    event.preventDefault();
    if (kind === "keydown" && !event.repeat) send("stop");
  });
}
$("arm").onclick = () => send("arm");
$("acknowledge").onclick = () => send("acknowledge");
$("disarm").onclick = () => document.querySelector("dialog").show(); // not modal: Stop still works
$("confirm").onclick = () => send("disarm");
connect();
