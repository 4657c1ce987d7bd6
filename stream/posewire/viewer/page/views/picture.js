// The frame, with this tab's layers over it.
import { $ } from "../dom.js";
import * as layers from "../layers.js";
import { cleared, colour, disc, onResize, tag } from "./pen.js";
import { drawSkeleton } from "./skeleton.js";
import { drawTrails, extendTrails, forgetTrails } from "./trails.js";

const ROOM_FOR_DISTANCES_PX = 480; // on a narrower picture they would cover each other's ids
let frame, hello;

async function decodeOverlay({ layer, box, url }) {
  const image = Object.assign(new Image(), { src: url });
  await image.decode();
  return { layer, box, image };
}

export async function decode(packed) {
  const [image, ...overlays] = await Promise.all([createImageBitmap(packed.jpeg), ...packed.pictures.map(decodeOverlay)]);
  return { ...packed, image, overlays };
}

export function reset() {
  frame?.image.close();
  frame = undefined;
  forgetTrails();
  draw();
}

export function showFrame(next, ofRun) {
  frame?.image.close();
  [frame, hello] = [next, ofRun];
  $("screen").style.setProperty("--shape", frame.poses.size.join(" / "));
  extendTrails(frame.poses);
  draw();
}

function drawImages(pen, shown) {
  const whole = [0, 0, ...frame.poses.size];
  pen.drawImage(frame.image, ...whole);
  if (["foreground", "marginals", "particles"].some((layer) => shown.includes(layer))) {
    pen.fillStyle = "#0007";
    pen.fillRect(...whole);
  }
  for (const { layer, image, box } of frame.overlays) if (shown.includes(layer)) pen.drawImage(image, ...box);
}

// The walking model's pose, seen from a little above, beside the person.
function drawGait(pen, { id, gait, box: [x, y, width, height] }, place) {
  const metre = height / 1.9;
  const points = gait.joints_3d.map(([right, away, up]) => [x + width + metre * (0.4 + right), y + height / 2 - metre * (up + away / 4)]);
  drawSkeleton(pen, hello, id, points.map(place), 1.5);
}

function drawPeople(pen, shown, place, zoom) {
  for (const person of frame.poses.people) {
    const { id, box, sigma, state } = person, joints = person.joints.map(place);
    if (shown.includes("uncertainty")) joints.forEach((joint, index) => disc(pen, joint, zoom * sigma[index], colour(id, 62, 0.22)));
    if (!shown.includes("skeletons")) continue;
    drawSkeleton(pen, hello, id, joints, Math.min(Math.max((zoom * box[3]) / 70, 1.5), 7), state);
    if (person.gait) drawGait(pen, person, place);
  }
}

function drawIds(pen, place, withDistances) {
  for (const { id, box, ground } of frame.poses.people) {
    const [x, y] = place([box[0] + box[2] / 2, box[1]]);
    tag(pen, id, [x, y - 14], ground && withDistances ? `${id}: ${Math.hypot(...ground.position_m).toFixed(1)} m` : id);
  }
}

export function draw() {
  const { pen, width, height } = cleared($("video"));
  if (!frame) return;
  const shown = layers.chosen(), [across, down] = frame.poses.size, zoom = Math.min(width / across, height / down);
  const sideways = hello.mirrored ? -zoom : zoom, left = (width - sideways * across) / 2, top = (height - zoom * down) / 2;
  const place = ([x, y]) => [left + sideways * x, top + zoom * y];
  pen.save();
  pen.beginPath();
  pen.rect(left, top, sideways * across, zoom * down);
  pen.clip();
  pen.save();
  pen.transform(sideways, 0, 0, zoom, left, top);
  drawImages(pen, shown);
  pen.restore();
  if (shown.includes("trails")) drawTrails(pen, place);
  drawPeople(pen, shown, place, zoom);
  pen.fillStyle = "#fffb";
  if (shown.includes("particles")) for (const particle of frame.particles) pen.fillRect(...place(particle), 1.5, 1.5);
  pen.restore();
  if (shown.includes("skeletons")) drawIds(pen, place, zoom * across >= ROOM_FOR_DISTANCES_PX);
}

onResize($("video"), draw);
