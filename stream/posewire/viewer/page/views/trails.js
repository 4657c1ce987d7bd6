// Where each person's feet have lately been.
import { colour, stroke } from "./pen.js";

const TRAIL_NS = 2e9;
let trails = new Map();

export const forgetTrails = () => trails.clear();

export function extendTrails({ people, time_ns }) {
  trails = new Map(people.map(({ id, box: [x, y, width, height] }) => {
    const recent = (trails.get(id) ?? []).filter((step) => step.time < time_ns && time_ns - step.time < TRAIL_NS);
    return [id, [...recent, { time: time_ns, at: [x + width / 2, y + height] }]];
  }));
}

export function drawTrails(pen, place) {
  for (const [id, trail] of trails) {
    const points = trail.map((step) => place(step.at));
    points.slice(1).forEach((point, index) => stroke(pen, [points[index], point], colour(id, 62, (index + 1) / points.length), 2.5));
  }
}
