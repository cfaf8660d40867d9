// The report's time slider. It covers the time that the plots show, and snaps to each stop.

const SNAP_PX = 6;
const [slider, times, unpowered] = [byId("time"), scene.times, new Set(scene.unpowered)];
const stops = run.marks.filter(([, kind]) => kind === "stop");
let [from, to] = run.range;
let now, shown, playing; // the time asked for, the index of the nearest moment, and the animation

const nearestIn = (values, time) =>
  values.reduce((best, value, i) => (Math.abs(value - time) < Math.abs(values[best] - time) ? i : best), 0);
const earlier = () => stops.findLast(([time]) => time < now);
const later = () => stops.find(([time]) => time > now);

function seek(wanted) {
  const time = times[(shown = nearestIn(times, (now = wanted)))];
  const stop = stops.find(([at]) => at === time);
  const [, , state, cause] = run.states.findLast(([start]) => start <= time);
  stage.show(moments, shown, !unpowered.has(shown));
  const latest = (news) => news.findLast(([at]) => at <= time)?.[1];
  stage.surround({ map: latest(scene.maps), obstacles: latest(scene.lists)?.obstacles });
  slider.value = time;
  byId("now").value = slider.ariaValueText = `${time.toFixed(3)} s`;
  byId("moment").textContent = stop ? `Stop: ${stop[3]}` : cause ? `${state}, after ${cause.replaceAll("_", " ")}` : state;
  byId("earlier").disabled = !earlier();
  byId("later").disabled = !later();
}

function pause() {
  playing = cancelAnimationFrame(playing);
  byId("play").textContent = "Play";
}

function play() {
  const atEnd = shown >= nearestIn(times, to) || times[shown] < from;
  const zero = performance.now() / 1000 - (atEnd ? from : times[shown]);
  const step = () => {
    const time = performance.now() / 1000 - zero;
    seek(Math.min(time, to));
    if (time < to) playing = requestAnimationFrame(step);
    else pause();
  };
  byId("play").textContent = "Pause";
  step();
}

function jump(time) {
  pause();
  if (time < from || time > to) show([time - (to - from) / 2, time + (to - from) / 2]);
  seek(time);
}

function cover(range) {
  [from, to] = [slider.min, slider.max] = range;
  const marks = stops.filter(([time]) => from <= time && time <= to).map(([time]) => {
    const mark = document.createElement("i");
    mark.style.setProperty("--at", (time - from) / (to - from));
    return mark;
  });
  for (const mark of slider.parentNode.querySelectorAll("i")) mark.remove();
  slider.after(...marks);
}

slider.oninput = () => {
  const time = slider.valueAsNumber;
  const stop = stops[nearestIn(stops.map(([at]) => at), time)]?.[0];
  pause();
  seek(Math.abs(stop - time) < (SNAP_PX * (to - from)) / slider.clientWidth ? stop : time);
};
slider.onkeydown = (event) => {
  const step = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
  if (!step) return;
  event.preventDefault();
  jump(times[shown + step] ?? times[shown]);
};
byId("play").onclick = () => (playing ? pause() : play());
byId("earlier").onclick = () => jump(earlier()[0]);
byId("later").onclick = () => jump(later()[0]);
for (const button of document.querySelectorAll("[data-at]")) {
  button.addEventListener("click", () => jump(Number(button.dataset.at)));
}
byId("state").on("plotly_relayout", () => {
  cover(byId("state").layout.xaxis.range);
  seek(Math.min(Math.max(now, from), to));
});
cover(run.range);
seek(stops[0]?.[0] ?? 0);
