// Who has the arm, and the episodes. Their keys are those of a terminal.

import { el, say } from "./kit.js";

const WHO = { policy: "The policy", operator: "You", reset: "Held for a start" };
const MARK_KEYS = { Enter: "start", "+": "success", "=": "success", "-": "failure" };

/** Calls `act(event)` for each plain key, for as long as `section` is on the page. */
function onKey(section, act) {
  const listener = (event) => {
    if (!section.isConnected) return removeEventListener("keydown", listener);
    const live = !["SILENT", "DISCONNECTED"].includes(document.body.dataset.state);
    if (live && !(event.ctrlKey || event.metaKey || event.altKey)) act(event);
  };
  addEventListener("keydown", listener);
}

export function buildControl(section, profile, send) {
  let shown;
  const answer = (command, fields) => send(command, { answers: shown.stamp, ...fields });
  const button = (label, command) => el("button", { onclick: () => answer(command) }, label);
  const [figure, note] = [el("p", { className: "figure" }), el("p", { className: "note" })];
  const take = button("Take over", "take_over");
  const give = button("Run the policy", "hand_back");
  const reset = button("Reset to home", "reset");
  section.append(figure, el("div", { className: "buttons" }, take, give, reset), note);
  onKey(section, ({ key, repeat }) => {
    const { who, leader } = shown.control;
    if (key.toLowerCase() !== "p") {
      if (who === "operator" && leader.keys && key.length === 1) answer("jog", { keys: key });
    } else if (leader && !repeat) answer(who === "operator" ? "hand_back" : "take_over");
  });
  return (status) => {
    const { who, leader, moving, takeovers } = (shown = status).control;
    say(figure, moving ? "Resetting" : WHO[who]);
    take.disabled = !leader || who === "operator";
    give.disabled = who === "policy";
    reset.disabled = moving || status.state === "FAULT" || Boolean(status.hazard);
    const keys = `P takes over, and hands back. ${leader?.advice ?? ""} Takeovers: ${takeovers}.`;
    say(note, leader ? keys : "To take over, start the daemon with --leader.");
  };
}

export function buildEpisodes(section, profile, send) {
  const [figure, note] = [el("p", { className: "figure" }), el("p", { className: "note" })];
  const button = (label) =>
    el("button", { onclick: () => send("mark", { kind: label.toLowerCase() }) }, label);
  const [start, success, failure] = ["Start", "Success", "Failure"].map(button);
  section.append(figure, el("div", { className: "buttons" }, start, success, failure), note);
  onKey(section, ({ key, repeat, target }) => {
    if (repeat || (key === "Enter" && target.closest("button"))) return; // that presses the button
    ({ start, success, failure })[MARK_KEYS[key]]?.click();
  });
  return ({ episode: { number, running, successes, failures } }) => {
    say(figure, number ? `${number} ${running ? "is running" : "has ended"}` : "None yet");
    say(note, `Successes: ${successes}. Failures: ${failures}. The keys are Enter, + and -.`);
    [start.disabled, success.disabled, failure.disabled] = [running, !running, !running];
  };
}
