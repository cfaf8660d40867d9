// The 3-D view. It draws the parts of page.py at the frames that page.py gives, and knows no
// kinematics. Pages get it joined to the other scripts here. After using a new name of THREE,
// run `make vendor`.

const FIELD = 28; // degrees, from top to bottom
const [AROUND, ABOVE] = [-1.15, 0.42]; // rad: where the camera starts, from where the arm points
const [FLOOR, SHADOW, GRID, COMMAND] = [-4, -3, -2, -1]; // flat, and painted in this order under all else
const CREASE = 0.6; // rad; an edge that is sharper stays sharp
const SMOOTH_MS = 25; // a computer that needs longer for a picture rests between pictures
const MOST_REST_MS = 250;

function unpack({ scale, data }) {
  const steps = new Int16Array(Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0)).buffer);
  return Float32Array.from(steps, (step, i) => step * scale[i % scale.length]);
}

/** Where the arm is and what it is nearest to, at one moment or at many. */
export class Moments {
  constructor({ pairs, ...packed }) {
    const tables = Object.entries(packed).map(([name, each]) => [name, unpack(each), each.scale.length]);
    this.count = tables[0][1].length / tables[0][2];
    this.at = (row) => ({
      pair: pairs?.[row] ?? [],
      ...Object.fromEntries(tables.map(([name, all, width]) => [name, all.subarray(row * width, (row + 1) * width)])),
    });
  }
}

const pause = (ms) => new Promise((done) => setTimeout(done, ms));

function geometry(vertices, indices) {
  return new THREE.BufferGeometry().setAttribute("position", new THREE.BufferAttribute(vertices, 3)).setIndex(indices);
}

function shaded(vertices, triangles) {
  const larger = 1e4; // the library takes vertices within 0.01 for the same
  const enlarged = geometry(vertices.map((value) => value * larger), triangles);
  return THREE.toCreasedNormals(enlarged, CREASE).scale(1 / larger, 1 / larger, 1 / larger);
}

/** One copy of the arm: a group for each link, and last the base. */
class Figure extends THREE.Group {
  constructor(links) {
    super();
    for (let link = 0; link <= links; link++) this.add(new THREE.Group());
  }

  carry(link, object, renderOrder) {
    this.children.at(link).add(Object.assign(object, { renderOrder }));
    return object;
  }

  place(frames) {
    this.children.slice(0, -1).forEach((link, i) => {
      link.position.fromArray(frames, 7 * i);
      link.quaternion.fromArray(frames, 7 * i + 3).normalize();
    });
    this.updateMatrixWorld(true);
  }
}

export class Stage {
  #bounds = new THREE.Box3(); // of the arm, along the axes that the camera starts with
  #camera = new THREE.PerspectiveCamera(FIELD);
  #world = new THREE.Scene();
  #layers = {};
  #seen = {};
  #element; #canvas; #renderer; #controls; #parts; #measured; #command; #shadow; #materials; #surroundings;
  #labels; #footer; #facing; #moment; #powered; #blamed; #steered; #dragged; #stale; #drawing;

  constructor(element, { parts, links, note, still }) {
    this.#element = element;
    const canvas = document.createElement("canvas");
    this.#canvas = add(element, "canvas", { tabIndex: -1, role: "img", ariaLabel: "The arm, in 3-D" });
    const context = canvas.getContext("webgl2", { antialias: true, preserveDrawingBuffer: true });
    this.#renderer = context && new THREE.WebGLRenderer({ canvas, context });
    if (!context && parts.some(({ kind }) => kind === "mesh")) {
      note = "Meshes are not drawn, as this browser has no WebGL.";
      parts = parts.filter(({ kind }) => kind !== "mesh");
    }
    [this.#measured, this.#command, this.#shadow] = [0, 1, 2].map(() => new Figure(links));
    this.#shadow.scale.z = 1e-6;
    this.#shadow.position.z = Math.max(...parts.map(({ kind, anchor }) => (kind === "floor" ? anchor[2] : -Infinity)));
    const lamp = new THREE.DirectionalLight("#fff", 1.7);
    const sky = new THREE.HemisphereLight("#fff", "#7c828c", 1.7);
    lamp.position.set(-0.5, 1, 0.3);
    lamp.target.position.z = -1;
    sky.position.set(0, 0, 1);
    this.#world.add(this.#measured, this.#command, sky, this.#camera.add(lamp, lamp.target));
    this.#materials = materials();
    this.#world.add((this.#surroundings = new Surroundings(this.#materials)));
    if (context && isFinite(this.#shadow.position.z)) {
      const above = new THREE.Plane(new THREE.Vector3(0, 0, 1), 0.001 - this.#shadow.position.z);
      this.#materials.wall.clippingPlanes = this.#materials.outline.clippingPlanes = [above];
      this.#renderer.localClippingEnabled = true;
      this.#world.add(this.#shadow);
    }
    this.#parts = parts.map((part) => this.#build(part));
    this.#labels = new Labels(element, parts);
    this.#footer = add(element, "div", { className: "layers" });
    add(this.#footer, "p", { className: "why", textContent: note });
    this.#addLayers(still);
    this.#addControls();
    new ResizeObserver(() => this.#draw()).observe(element);
    canvas.addEventListener("webglcontextrestored", () => this.#draw());
  }

  /** Leave room for the arm at these moments. */
  include(moments) {
    const rows = Array.from({ length: Math.min(moments.count, 200) }, (_, i) => i * Math.max(moments.count / 200, 1));
    const [poses, first] = [rows.map((row) => moments.at(Math.floor(row)).measured), !this.#facing];
    if (first) {
      const numbers = poses.flatMap((pose) => [...pose]);
      const [x, y] = [0, 1].map((axis) => numbers.reduce((sum, value, i) => (i % 7 === axis ? sum + value : sum), 0));
      const turn = new THREE.Euler(Math.PI / 2 - ABOVE, 0, Math.PI / 2 + Math.atan2(y, x) + AROUND, "ZXY");
      this.#facing = new THREE.Matrix4().makeRotationFromEuler(turn);
    }
    const seen = ({ solid }) =>
      solid.geometry.boundingBox.clone().applyMatrix4(this.#facing.clone().invert().multiply(solid.matrixWorld));
    const [bounds, solids] = [this.#bounds, this.#parts.filter(({ lines }) => !lines.length)];
    for (const pose of poses) {
      this.#measured.place(pose);
      for (const part of solids) if (!isBarrier(part)) bounds.union(seen(part));
    }
    const nearby = bounds.clone().expandByScalar(bounds.max.distanceTo(bounds.min) / 3);
    if (first) for (const part of solids) bounds.union(seen(part).intersect(nearby));
  }

  /** Without `powered` the arm is grey and has no command. The link `blamed` is red. */
  show(moments, row, powered = true, blamed = -1) {
    const moment = moments.at(row);
    const same = ["measured", "command"].every((key) => moment[key].every((x, i) => x === this.#moment?.[key][i]));
    if (same && powered === this.#powered && blamed === this.#blamed) return;
    [this.#moment, this.#powered, this.#blamed] = [moment, powered, blamed];
    this.#draw();
  }

  /** The `map` and the live `obstacles`, if there are any. */
  surround(seen) {
    if (JSON.stringify(seen) === JSON.stringify(this.#seen)) return;
    const { Occupied, Unseen, Obstacles } = this.#layers;
    if (seen.map) Occupied.parentNode.hidden = Unseen.parentNode.hidden = false;
    if (seen.obstacles?.length) Obstacles.parentNode.hidden = false;
    this.#seen = seen;
    this.#draw();
  }

  #build(part) {
    const { kind, link, triangles, lines } = part;
    const vertices = unpack(part.vertices);
    const built = { ...part, anchor: new THREE.Vector3(...part.anchor) };
    const mesh = (figure, surface, material, order) => figure.carry(link, new THREE.Mesh(surface, material), order);
    const { floor, grid, wall, outline, obstacle, shadow, ghost } = this.#materials;
    if (lines.length) {
      const drawn = new THREE.LineSegments(geometry(vertices, lines), kind === "floor" ? grid : outline);
      this.#measured.carry(link, drawn, kind === "floor" ? GRID : 0);
    }
    const surface = shaded(vertices, triangles);
    surface.computeBoundingBox();
    if (kind === "floor") built.solid = mesh(this.#measured, surface, floor, FLOOR);
    else built.solid = mesh(this.#measured, surface, lines.length ? wall : obstacle, 0);
    const shade = !lines.length && mesh(this.#shadow, surface, shadow, SHADOW);
    if (!isBarrier(part)) built.copies = [shade, mesh(this.#command, surface, ghost, COMMAND)];
    return built;
  }

  #addLayers(still) {
    const has = (...kinds) => this.#parts.some(({ kind }) => kinds.includes(kind));
    for (const [name, tint, offered] of [
      ["Meshes", "arm", has("mesh") && has("shape")],
      ["Guard", "guard", has("mesh") || has("point")],
      ["Command", "blue", !still],
      ["Occupied", "occupied", false],
      ["Unseen", "unknown", false],
      ["Obstacles", "live", false],
      ["Labels", "soft", true],
    ]) {
      const label = add(this.#footer, "label", { hidden: !offered });
      this.#layers[name] = add(label, "input", { type: "checkbox", checked: true, onchange: () => this.#draw() });
      label.append(name);
      label.style.setProperty("--tint", `var(--${tint})`);
    }
    this.#layers.Command.checked = !still;
  }

  /** The wheel zooms only after a click, so that the page still scrolls. */
  #addControls() {
    const canvas = this.#canvas;
    this.#camera.up.set(0, 0, 1);
    canvas.addEventListener("wheel", (event) => {
      if (document.activeElement !== canvas && !event.ctrlKey) event.stopImmediatePropagation();
    }, { passive: true });
    canvas.onpointerleave = () => canvas.blur();
    canvas.ondblclick = () => ((this.#steered = false), this.#draw());
    const controls = (this.#controls = new THREE.OrbitControls(this.#camera, canvas));
    controls.zoomToCursor = true;
    controls.addEventListener("start", () => (this.#dragged = true));
    controls.addEventListener("end", () => (this.#dragged = false));
    controls.addEventListener("change", () => this.#dragged && ((this.#steered = true), this.#draw()));
    canvas.style.touchAction = "pan-y";
  }

  /** Only the newest state is drawn. Without a graphics card, time is left for the arm's own programs. */
  async #draw() {
    this.#stale = true;
    if (this.#drawing || !this.#moment) return;
    for (this.#drawing = true; this.#stale && this.#element.isConnected; ) {
      await new Promise(requestAnimationFrame);
      const began = performance.now();
      this.#stale = false;
      await this.#surroundings.update(this.#seen);
      await this.#paint();
      const rest = 3 * (performance.now() - began - SMOOTH_MS);
      if (rest > 0 && !this.#dragged) await pause(Math.min(rest, MOST_REST_MS));
    }
    this.#drawing = false;
  }

  async #paint() {
    const [{ clientWidth: width, clientHeight: height }, moment] = [this.#element, this.#moment];
    if (!(width && height)) return;
    const style = getComputedStyle(this.#element);
    const colour = (name) => style.getPropertyValue(`--${name}`).trim();
    for (const { color, name } of Object.values(this.#materials)) color.set(colour(name));
    this.#aim(width / height);
    this.#dress();
    const toScreen = ({ x, y }) => [((1 + x) * width) / 2, ((1 - y) * height) / 2];
    const project = (place) => (Math.abs(place.project(this.#camera).z) < 1 ? toScreen(place) : undefined);
    const anchors = this.#parts.map(({ solid, anchor }) =>
      solid.visible && this.#layers.Labels.checked && project(solid.localToWorld(anchor.clone())));
    const ends = moment.gaps ? [1, 4].map((at) => project(new THREE.Vector3().fromArray(moment.gaps, at))) : [];

    const pixels = [width, height].map((length) => Math.round(length * devicePixelRatio));
    const picture = this.#renderer && (await this.#render(...pixels, colour("page")));
    [this.#canvas.width, this.#canvas.height] = pixels;
    const pen = this.#canvas.getContext("2d");
    if (picture) pen.drawImage(picture, 0, 0);
    pen.scale(devicePixelRatio, devicePixelRatio);
    if (!picture) paintPlainly(pen, new THREE.Projector().projectScene(this.#world, this.#camera, true, true), toScreen);
    this.#labels.draw({ pen, colour, width, height, bottom: this.#footer.offsetTop - 10 }, moment, anchors, ends);
  }

  /** Out of sight: a canvas on the page would hold up the page, and its Stop button, until it is done. */
  async #render(width, height, background) {
    const [renderer, gl] = [this.#renderer, this.#renderer.getContext()];
    if (gl.canvas.width !== width || gl.canvas.height !== height) renderer.setSize(width, height, false);
    renderer.setClearColor(background);
    renderer.render(this.#world, this.#camera);
    const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    while (fence && gl.clientWaitSync(fence, gl.SYNC_FLUSH_COMMANDS_BIT, 0) === gl.TIMEOUT_EXPIRED) await pause(2);
    gl.deleteSync(fence);
    return gl.canvas;
  }

  #aim(aspect) {
    const [camera, { target }] = [this.#camera, this.#controls];
    const radius = this.#bounds.max.distanceTo(this.#bounds.min) / 2;
    if (!this.#steered) {
      const { x, y, z } = this.#bounds.getSize(new THREE.Vector3());
      const distance = Math.max(0.56 * y, (0.7 * x) / aspect) / Math.tan((FIELD * Math.PI) / 360) + z / 3;
      this.#bounds.getCenter(target).applyMatrix4(this.#facing);
      camera.position.set(0, 0, distance).applyMatrix4(this.#facing).add(target);
      camera.lookAt(target);
    }
    Object.assign(camera, { aspect, near: radius / 20, far: 200 * radius }).updateProjectionMatrix();
    camera.updateMatrixWorld();
  }

  /** A link is its meshes, or else its shapes. The rest of the guard is see-through. */
  #dress() {
    const { Meshes, Guard, Command, Occupied, Unseen, Obstacles } = this.#layers;
    const { occupied, unknown, live } = this.#surroundings;
    [occupied.visible, unknown.visible, live.visible] = [Occupied.checked, Unseen.checked, Obstacles.checked];
    const { measured, command, pair } = this.#moment;
    const { arm, limp, fault, guard, near } = this.#materials;
    const meshed = new Set(this.#parts.filter(({ kind }) => kind === "mesh" && Meshes.checked).map(({ link }) => link));
    this.#parts.forEach(({ kind, link, solid, copies }, index) => {
      if (!copies) return;
      const sheer = kind === "point" || (kind === "shape" && meshed.has(link));
      const body = link >= 0 && link === this.#blamed ? fault : this.#powered ? arm : limp;
      solid.material = !sheer ? body : pair.includes(index) ? near : guard;
      solid.visible = sheer ? Guard.checked : kind !== "mesh" || Meshes.checked;
      for (const copy of copies) copy.visible = solid.visible && !sheer;
    });
    this.#measured.place(measured);
    this.#shadow.place(measured);
    this.#command.place(command);
    this.#command.visible = this.#powered && Command.checked;
  }
}

/** Each is named for its colour in stage.css. */
function materials() {
  const [both, under] = [{ side: THREE.DoubleSide }, { depthWrite: false }];
  const lit = (name, more) => new THREE.MeshPhongMaterial({ name, specular: "#333", shininess: 40, ...more });
  const flat = (name, more) => new THREE.MeshBasicMaterial({ name, ...under, ...more });
  const sheer = (name, opacity, more) => lit(name, { opacity, transparent: true, ...under, ...more });
  return {
    arm: lit("arm", both),
    limp: lit("limp", both),
    fault: lit("red", both),
    guard: sheer("guard", 0.25, { side: THREE.BackSide }), // so that it does not tint the mesh within
    near: sheer("near", 0.3),
    obstacle: sheer("obstacle", 0.55),
    occupied: lit("occupied"),
    unknown: sheer("unknown", 0.07),
    live: new THREE.LineBasicMaterial({ name: "live", transparent: true, opacity: 0.6 }),
    wall: flat("obstacle", { transparent: true, opacity: 0.06 }),
    floor: flat("floor"),
    shadow: flat("shadow", both),
    ghost: flat("ghost", both),
    grid: new THREE.LineBasicMaterial({ name: "grid", ...under }),
    outline: new THREE.LineBasicMaterial({ name: "obstacle", transparent: true, opacity: 0.3 }),
  };
}

/** For a browser without WebGL: each face and line, from the farthest to the nearest. */
function paintPlainly(pen, { elements }, toScreen) {
  for (const { v1, v2, v3, material, normalModel } of elements) {
    const light = material.isMeshPhongMaterial ? 0.7 + 0.3 * normalModel.z : 1;
    pen.fillStyle = pen.strokeStyle = material.color.clone().multiplyScalar(light).getStyle();
    pen.globalAlpha = material.opacity;
    pen.beginPath();
    for (const vertex of v3 ? [v1, v2, v3, v1] : [v1, v2]) pen.lineTo(...toScreen(vertex.positionScreen));
    pen.fill();
    if (!v3 || !material.transparent) pen.stroke();
  }
  pen.globalAlpha = 1;
}
