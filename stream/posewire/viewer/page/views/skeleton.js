import { colour, disc, stroke } from "./pen.js";

const FACE_JOINTS = 5;

// The left side is the paler, and what is only predicted is thin. With no `state`, all is seen.
export function drawSkeleton(pen, { bones, left_bones }, id, points, width, state) {
  const isSeen = (joint) => !state || state[joint] === "seen";
  bones.forEach((bone, index) => {
    const seen = bone.every(isSeen), face = bone[0] < FACE_JOINTS;
    if (face && !seen) return;
    const line = bone.map((joint) => points[joint]), thickness = face || !seen ? width / 2.5 : width;
    stroke(pen, line, "#0006", thickness * 1.6);
    stroke(pen, line, colour(id, index < left_bones ? 84 : 60, seen ? 1 : 0.55), thickness);
  });
  points.forEach((point, joint) => {
    if (joint >= FACE_JOINTS && isSeen(joint)) disc(pen, point, width * 0.7, "#fff");
  });
}
