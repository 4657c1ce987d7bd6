// The people from above, in metres: in the world's frame if there is one, or else round the camera.
import { $, roundUp, write } from "../dom.js";
import { caption, cleared, colour, DIM, disc, GRID, onResize, stroke, tag } from "./pen.js";

const SIGMAS = 2.448; // an ellipse this wide holds 95 % of a Gaussian in two dimensions
const LEAST_SPAN_M = 4, MARGIN_PX = 16, LEAST_SQUARE_PX = 22;
let people = [], worldFrame, view;

// On the map, x is to the right and y is up. The camera looks up it.
function onMap({ id, world, ground }) {
  const { position_m: [a, b], velocity_m_s: [da, db], covariance: [[aa, ab], [, bb]] } = world ?? ground;
  if (world) return { id, at: [a, b], velocity: [da, db], xx: aa, xy: ab, yy: bb };
  return { id, at: [-b, a], velocity: [-db, da], xx: bb, xy: -ab, yy: aa };
}

export function reset() {
  [people, worldFrame, view] = [[]];
  $("map-view").hidden = true;
}

export function showFrame({ poses }) {
  worldFrame = poses.people.find((person) => person.world)?.world.frame ?? worldFrame;
  people = poses.people.filter((person) => (worldFrame === undefined ? person.ground : person.world)).map(onMap);
  if (people.length) $("map-view").hidden = false;
  draw();
}

// The view stays put while it holds everyone and is not far too wide, so that movement shows.
function refit(size) {
  const points = [...people.map((person) => person.at), ...(worldFrame === undefined ? [[0, 0]] : [])];
  const sides = [0, 1].map((axis) => [Math.min, Math.max].map((most) => most(...points.map((point) => point[axis]))));
  const room = size.map((side) => Math.max(1, side - 2 * MARGIN_PX));
  const metre = 0.85 * Math.min(...sides.map(([least, most], axis) => room[axis] / Math.max(LEAST_SPAN_M, most - least)));
  const holds = (point) => point.every((at, axis) => Math.abs(at - view.centre[axis]) * view.metre <= room[axis] / 2);
  if (!view || !points.every(holds) || metre > 2 * view.metre) view = { centre: sides.map(([least, most]) => (least + most) / 2), metre };
}

function drawGrid(pen, [width, height], place) {
  const square = roundUp(Math.max(1, LEAST_SQUARE_PX / view.metre)), step = square * view.metre;
  const [left, top] = place([0, 0]).map((origin) => origin % step);
  for (let x = left; x < width; x += step) stroke(pen, [[x, 0], [x, height]], GRID, 1);
  for (let y = top; y < height; y += step) stroke(pen, [[0, y], [width, y]], GRID, 1);
  write($("map-note"), `${worldFrame === undefined ? "" : `${worldFrame}: x →, y ↑ · `}${square} m squares`);
}

function drawCamera(pen, [x, y]) {
  stroke(pen, [[x - 7, y - 11], [x, y], [x + 7, y - 11], [x - 7, y - 11]], DIM, 1.5);
  caption(pen, "camera", [x, y + 10]);
}

function drawEllipse(pen, { id, xx, xy, yy }, [x, y]) {
  const mean = (xx + yy) / 2, spread = Math.hypot((xx - yy) / 2, xy);
  const radii = [mean + spread, Math.max(0, mean - spread)].map((variance) => SIGMAS * Math.sqrt(variance) * view.metre);
  pen.beginPath();
  pen.ellipse(x, y, ...radii, -Math.atan2(2 * xy, xx - yy) / 2, 0, 2 * Math.PI);
  Object.assign(pen, { fillStyle: colour(id, 62, 0.2), strokeStyle: colour(id, 62, 0.6), lineWidth: 1 });
  pen.fill();
  pen.stroke();
}

function drawArrow(pen, from, to, style) {
  const [across, down] = [to[0] - from[0], to[1] - from[1]], heading = Math.atan2(down, across);
  if (Math.hypot(across, down) < 6) return;
  const barb = (turn) => [to[0] - 6 * Math.cos(heading + turn), to[1] - 6 * Math.sin(heading + turn)];
  stroke(pen, [from, to, barb(0.5), to, barb(-0.5)], style, 2);
}

function draw() {
  if ($("map-view").hidden) return;
  const { pen, width, height } = cleared($("map"));
  if (people.length) refit([width, height]);
  const place = ([x, y]) => [width / 2 + (x - view.centre[0]) * view.metre, height / 2 - (y - view.centre[1]) * view.metre];
  drawGrid(pen, [width, height], place);
  if (worldFrame === undefined) drawCamera(pen, place([0, 0]));
  for (const person of people) drawEllipse(pen, person, place(person.at));
  for (const { id, at, velocity } of people) {
    const [x, y] = place(at);
    drawArrow(pen, [x, y], place([at[0] + velocity[0], at[1] + velocity[1]]), colour(id));
    disc(pen, [x, y], 3, colour(id));
    tag(pen, id, [x + (velocity[0] > 0 ? -18 : 18), y]); // behind them, clear of the arrow
  }
}

onResize($("map"), draw);
