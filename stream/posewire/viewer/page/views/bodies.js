// Each person's body in 3D, side by side, all turned together.
import { $, write } from "../dom.js";
import { cleared, DIM, GRID, onResize, stroke, tag } from "./pen.js";
import { drawSkeleton } from "./skeleton.js";

const MOST = 8, CELL_M = [1.3, 2.35], FLOOR_M = 0.45;
const RADIANS_A_PIXEL = 0.012, KEY_PIXELS = 20;
const KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
let people = [], hello, yaw = 0.4, pitch = 0.2, held;

export function reset() {
  people = [];
  $("bodies-view").hidden = true;
}

export function showFrame({ poses }, ofRun) {
  const all = poses.people.filter((person) => person.joints_3d);
  people = all.sort((a, b) => b.box[3] - a.box[3]).slice(0, MOST).sort((a, b) => a.id - b.id);
  hello = ofRun;
  if (people.length) $("bodies-view").hidden = false;
  write($("bodies-note"), all.length > MOST ? `the largest ${MOST} of ${all.length}` : "");
  draw();
}

// Metres rightwards and upwards on the screen.
function turned([right, away, up]) {
  const across = hello.mirrored ? -right : right;
  const depth = across * Math.sin(yaw) + away * Math.cos(yaw);
  return [across * Math.cos(yaw) - away * Math.sin(yaw), up * Math.cos(pitch) + depth * Math.sin(pitch)];
}

function drawBody(pen, { id, joints_3d }, [x, y], metre) {
  const place = (point) => {
    const [across, up] = turned(point);
    return [x + metre * across, y - metre * up];
  };
  const floor = Math.min(...joints_3d.map((joint) => joint[2]));
  const rim = Array.from({ length: 25 }, (_, step) => [FLOOR_M * Math.cos((step * Math.PI) / 12), FLOOR_M * Math.sin((step * Math.PI) / 12), floor]);
  stroke(pen, rim.map(place), GRID, 1.5);
  stroke(pen, [[-0.1, -FLOOR_M, floor], [0, -FLOOR_M - 0.2, floor], [0.1, -FLOOR_M, floor]].map(place), DIM, 1.5);
  drawSkeleton(pen, hello, id, joints_3d.map(place), Math.min(Math.max(metre / 30, 1.5), 4));
  tag(pen, id, [x, y - 0.85 * metre - 10]);
}

function draw() {
  if ($("bodies-view").hidden) return;
  const { pen, width, height } = cleared($("bodies"));
  const grids = people.map((_, index) => {
    const columns = index + 1, rows = Math.ceil(people.length / columns);
    return { columns, rows, metre: Math.min(width / columns / CELL_M[0], height / rows / CELL_M[1]) };
  });
  const grid = grids.sort((a, b) => b.metre - a.metre)[0];
  people.forEach((person, index) => {
    const column = index % grid.columns, row = Math.floor(index / grid.columns);
    drawBody(pen, person, [(width * (column + 0.5)) / grid.columns, (height * (row + 0.52)) / grid.rows], grid.metre);
  });
}

function turn(across, down) {
  yaw += across * RADIANS_A_PIXEL;
  pitch = Math.min(Math.max(pitch + down * RADIANS_A_PIXEL, -0.5), Math.PI / 2);
  draw();
}

$("bodies").addEventListener("pointerdown", (event) => {
  held = event;
  $("bodies").setPointerCapture(event.pointerId);
});
$("bodies").addEventListener("pointermove", (event) => {
  if (!$("bodies").hasPointerCapture(event.pointerId)) return;
  turn(event.clientX - held.clientX, event.clientY - held.clientY);
  held = event;
});
$("bodies").addEventListener("keydown", (event) => {
  if (!KEYS[event.key]) return;
  event.preventDefault();
  turn(...KEYS[event.key].map((way) => way * KEY_PIXELS));
});
onResize($("bodies"), draw);
