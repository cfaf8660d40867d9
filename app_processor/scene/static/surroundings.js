// What the cameras see: the map's cells, and the live obstacles that the governor holds.

const [UNKNOWN, OCCUPIED] = [1, 2]; // and free is 0
const ARC_STEPS = 6; // in a quarter of a circle

class Surroundings extends THREE.Group {
  #map;

  constructor({ occupied, unknown, live }) {
    super();
    this.occupied = new THREE.Mesh(placed([]), occupied);
    this.unknown = new THREE.Mesh(placed([]), unknown);
    this.live = new THREE.LineSegments(placed([]), live);
    this.add(this.occupied, this.unknown, this.live);
  }

  /** `map` is as cells.py packs it. Each obstacle is drawn as it has grown with its age. */
  async update({ map, obstacles }) {
    reshape(this.live, placed((obstacles ?? []).flatMap(outline)));
    if (map?.cells === this.#map?.cells) return;
    const cells = map && (await inflate(map.cells));
    reshape(this.occupied, map ? skin(map, cells, OCCUPIED) : placed([]));
    reshape(this.unknown, map ? skin(map, cells, UNKNOWN) : placed([]));
    this.#map = map;
  }
}

const triples = (numbers) => new THREE.BufferAttribute(Float32Array.from(numbers), 3);
const placed = (places) => new THREE.BufferGeometry().setAttribute("position", triples(places));

function reshape(object, surface) {
  object.geometry.dispose();
  object.geometry = surface;
}

async function inflate(text) {
  const packed = new Blob([Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0))]);
  return new Uint8Array(await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer());
}

/** The faces of the cells of one kind that border on freer ones. */
function skin({ lower, voxel, shape }, cells, kind) {
  const [strides, places, normals] = [[shape[1] * shape[2], shape[2], 1], [], []];
  for (let cell = cells.indexOf(kind); cell >= 0; cell = cells.indexOf(kind, cell + 1)) {
    const at = strides.map((stride, axis) => Math.floor(cell / stride) % shape[axis]);
    for (let face = 0; face < 6; face++) {
      const [axis, side] = [face >> 1, face & 1 ? 1 : -1];
      const inside = at[axis] + side >= 0 && at[axis] + side < shape[axis];
      if (inside ? cells[cell + side * strides[axis]] >= kind : kind === UNKNOWN) continue;
      for (const [u, v] of [[-1, -1], [1, -1], [1, 1], [-1, -1], [1, 1], [-1, 1]]) {
        const corner = [side, u * side, v];
        for (let i = 0; i < 3; i++) {
          places.push(lower[i] + voxel * (at[i] + 0.5 + corner[(i - axis + 3) % 3] / 2));
          normals.push(i === axis ? side : 0);
        }
      }
    }
  }
  return placed(places).setAttribute("normal", triples(normals));
}

/** Line segments round each face of its core, a radius away: a block's edges, or a sphere's circles. */
function outline({ center, size, rotation, radius, speed, age_ms }) {
  const grown = radius + (speed * age_ms) / 1000;
  return [0, 1, 2, 3, 4, 5].flatMap((face) => {
    const axis = face >> 1;
    const ring = Array.from({ length: 4 * (ARC_STEPS + 1) }, (_, index) => {
      const quarter = Math.floor(index / (ARC_STEPS + 1));
      const angle = ((index - quarter) * Math.PI) / 2 / ARC_STEPS;
      const corner = [face & 1 ? 1 : -1, quarter % 3 ? -1 : 1, quarter < 2 ? 1 : -1];
      const out = [0, Math.cos(angle), Math.sin(angle)];
      const own = size.map((edge, i) => (corner[(i - axis + 3) % 3] * edge) / 2 + grown * out[(i - axis + 3) % 3]);
      return center.map((middle, i) => rotation[i].reduce((sum, part, j) => sum + part * own[j], middle));
    });
    return ring.flatMap((place, index) => [...ring.at(index - 1), ...place]);
  });
}
