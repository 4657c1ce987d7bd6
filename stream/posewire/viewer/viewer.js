const HISTORY = 180, TRAIL_NS = 2e9;
const $ = (id) => document.getElementById(id);
const colour = (id, light = 62, alpha = 1) => `hsl(${((0.3 + id * 0.618034) % 1) * 360} 95% ${light}% / ${alpha})`;
const history = [], trails = new Map();
let hello, socket, sending = false;

const layers = () => [...document.querySelectorAll("#layers :checked")].map((box) => box.name);
const ask = () => socket.send(JSON.stringify({ layers: layers() }));

function say(text, live = false) {
  $("state").textContent = text;
  $("state").classList.toggle("live", live);
}

function stroke(pen, points, style, width) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  Object.assign(pen, { strokeStyle: style, lineWidth: width, lineCap: "round", lineJoin: "round" });
  pen.stroke();
}

function disc(pen, [x, y], radius, style) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = style;
  pen.fill();
}

function drawSkeleton(pen, id, joints, state, width) {
  hello.bones.forEach((bone, index) => {
    const seen = bone.every((joint) => state[joint] === "seen"), face = bone[0] < 5;
    if (face && !seen) return;
    const line = bone.map((joint) => joints[joint]), thickness = face || !seen ? width / 2.5 : width;
    stroke(pen, line, "#0006", thickness * 1.6);
    stroke(pen, line, colour(id, index < hello.left_bones ? 84 : 60, seen ? 1 : 0.55), thickness);
  });
  joints.forEach((joint, index) => index >= 5 && state[index] === "seen" && disc(pen, joint, width * 0.7, "#fff"));
}

function drawPerson(pen, person, shown, pixel) {
  const [x, y, width, height] = person.box;
  if (shown.includes("trails")) {
    const trail = trails.get(person.id);
    trail.slice(1).forEach((step, index) => stroke(pen, [trail[index].at, step.at], colour(person.id, 62, index / trail.length), 3 * pixel));
  }
  if (shown.includes("uncertainty")) person.joints.forEach((joint, index) => disc(pen, joint, person.sigma[index], colour(person.id, 62, 0.22)));
  if (!shown.includes("skeletons")) return;
  drawSkeleton(pen, person.id, person.joints, person.state, Math.min(Math.max(height / 70, 1.5 * pixel), 7 * pixel));
  if (person.gait) {
    const metre = height / 1.9;
    const figure = person.gait.joints_3d.map(([right, away, up]) => [x + width + metre * (0.4 + right), y + height / 2 - metre * (up + away / 4)]);
    drawSkeleton(pen, person.id, figure, figure.map(() => "seen"), 1.5 * pixel);
  }
  const text = person.id + (person.ground ? `: ${Math.hypot(...person.ground.position_m).toFixed(1)} m` : "");
  pen.save();
  pen.translate(x + width / 2, Math.max(y - 15 * pixel, 12 * pixel));
  pen.scale(hello.mirrored ? -pixel : pixel, pixel);
  Object.assign(pen, { font: "600 14px system-ui", textAlign: "center", textBaseline: "middle", fillStyle: colour(person.id, 70) });
  const half = pen.measureText(text).width / 2 + 8;
  pen.beginPath();
  pen.roundRect(-half, -11, 2 * half, 22, 11);
  pen.fill();
  pen.fillStyle = "#0d1016";
  pen.fillText(text, 0, 1);
  pen.restore();
}

function remember(poses) {
  for (const id of trails.keys()) if (!poses.people.some((person) => person.id === id)) trails.delete(id);
  for (const { id, box } of poses.people) {
    const recent = (trails.get(id) ?? []).filter((step) => poses.time_ns - step.time < TRAIL_NS);
    trails.set(id, [...recent, { time: poses.time_ns, at: [box[0] + box[2] / 2, box[1] + box[3]] }]);
  }
}

async function loaded(url) {
  const image = new Image();
  image.src = url;
  await image.decode();
  return image;
}

async function drawFrame({ poses, pictures, particles }, jpeg) {
  const [frame, ...overlays] = await Promise.all([createImageBitmap(jpeg), ...pictures.map((each) => loaded(each.url))]);
  const canvas = $("video"), pen = canvas.getContext("2d"), [width, height] = poses.size, zoom = 1280 / Math.max(width, height);
  Object.assign(canvas, { width: Math.round(width * zoom), height: Math.round(height * zoom) });
  pen.setTransform(hello.mirrored ? -zoom : zoom, 0, 0, zoom, hello.mirrored ? canvas.width : 0, 0);
  pen.drawImage(frame, 0, 0, width, height);
  frame.close();
  if (overlays.length || particles.length) {
    pen.fillStyle = "#0007";
    pen.fillRect(0, 0, width, height);
  }
  overlays.forEach((overlay, index) => pen.drawImage(overlay, ...pictures[index].box));
  remember(poses);
  for (const person of poses.people) drawPerson(pen, person, layers(), 1.4 / zoom);
  pen.fillStyle = "#fffb";
  for (const [x, y] of particles) pen.fillRect(x, y, 2 / zoom, 2 / zoom);
}

function plot(name, style, text, limit) {
  const canvas = $(name), pen = canvas.getContext("2d");
  const [width, height] = [canvas.width, canvas.height] = [2 * canvas.clientWidth, 2 * canvas.clientHeight];
  const top = 1.15 * Math.max(1, ...history.map((each) => Math.max(each[name], each[limit] ?? 0)));
  const line = (key) => history.map((each, index) => [width * (1 - (history.length - 1 - index) / (HISTORY - 1)), height * (1 - each[key] / top)]);
  const values = line(name);
  stroke(pen, values, style, 3);
  pen.lineTo(width, height);
  pen.lineTo(values[0][0], height);
  pen.fillStyle = style + "22";
  pen.fill();
  pen.setLineDash([8, 10]);
  if (history.at(-1)[limit]) stroke(pen, line(limit), "#fb7185", 3);
  $(`${name}-value`).textContent = text;
}

function drawPanels({ poses, nodes, budget_ms }) {
  history.push({ latency: poses.latency_ms, budget: budget_ms, ...poses.quality });
  history.splice(0, history.length - HISTORY);
  plot("latency", "#5eead4", `${poses.latency_ms.toFixed(1)} ms`, "budget");
  plot("particles", "#a5b4fc", poses.quality.particles);
  plot("labels", "#fcd34d", poses.quality.labels.toLocaleString());
  $("budget").disabled = !budget_ms;
  if (document.activeElement !== $("budget")) $("budget").value = budget_ms;
  $("budget-value").textContent = budget_ms ? `${budget_ms.toFixed(0)} ms` : "lock-step";
  $("camera").textContent = `${poses.camera} · ${poses.size.join(" × ")}`;
  $("people").textContent = poses.people.length === 1 ? "1 person" : `${poses.people.length} people`;
  $("nodes").replaceChildren();
  for (const node of nodes) {
    const row = $("nodes").insertRow();
    for (const cell of [node.node, node.step_ms.toFixed(1), node.rate_hz.toFixed(0), node.dropped]) row.insertCell().textContent = cell;
  }
  say(`frame ${poses.frame}`, true);
}

async function beTheCamera() {
  const video = Object.assign(document.createElement("video"), { muted: true, playsInline: true });
  video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { width: 640, height: 480 } });
  await video.play();
  const canvas = new OffscreenCanvas(video.videoWidth, video.videoHeight);
  for (;;) {
    const next = new Promise((resolve) => setTimeout(resolve, 33));
    canvas.getContext("2d").drawImage(video, 0, 0);
    const jpeg = await canvas.convertToBlob({ type: "image/jpeg", quality: 0.9 });
    if (socket.readyState === WebSocket.OPEN && !socket.bufferedAmount) socket.send(jpeg);
    await next;
  }
}

async function receive({ data }) {
  if (typeof data === "string") {
    hello = JSON.parse(data);
    say("waiting for frames");
    if (hello.wants_camera && !sending) beTheCamera().catch((error) => say(`no camera: ${error.message}`));
    sending = hello.wants_camera;
  } else {
    const length = new DataView(data).getUint32(0, true);
    const header = JSON.parse(new TextDecoder().decode(new Uint8Array(data, 4, length)));
    await drawFrame(header, new Blob([new Uint8Array(data, 4 + length)]));
    drawPanels(header);
  }
  ask();
}

function connect() {
  socket = Object.assign(new WebSocket(`ws://${location.host}/stream`), { binaryType: "arraybuffer", onmessage: receive });
  socket.onclose = () => {
    say("stopped; waiting for posewire");
    setTimeout(connect, 1000);
  };
}

$("budget").oninput = (event) => socket.send(JSON.stringify({ budget_ms: Number(event.target.value) }));
connect();
