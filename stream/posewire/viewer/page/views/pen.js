// Drawing on a canvas in the page's own pixels, so that lines and text keep their size on any screen.
export const colour = (id, light = 62, alpha = 1) => `hsl(${((0.3 + id * 0.618034) % 1) * 360} 95% ${light}% / ${alpha})`;
export const GRID = "#2a3140", DIM = "#a3adc2";
const TAG_HEIGHT = 20;

export function cleared(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas, pen = canvas.getContext("2d");
  const [across, down] = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  return { pen, width, height };
}

export const onResize = (canvas, draw) => new ResizeObserver(() => draw()).observe(canvas);

export function stroke(pen, points, style, width) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  Object.assign(pen, { strokeStyle: style, lineWidth: width, lineCap: "round", lineJoin: "round" });
  pen.stroke();
}

export function disc(pen, [x, y], radius, style) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = style;
  pen.fill();
}

export function caption(pen, text, [x, y], style = DIM, font = "11px") {
  Object.assign(pen, { font: `${font} system-ui, sans-serif`, textAlign: "center", textBaseline: "middle", fillStyle: style });
  pen.fillText(text, x, y);
}

// A person's id on their colour, kept within the canvas.
export function tag(pen, id, [x, y], text = id) {
  const font = "600 13px", within = (at, half, side) => Math.min(Math.max(at, half), side - half);
  Object.assign(pen, { font: `${font} system-ui, sans-serif`, fillStyle: colour(id, 70) });
  const half = pen.measureText(text).width / 2 + 7;
  [x, y] = [within(x, half, pen.canvas.clientWidth), within(y, TAG_HEIGHT / 2, pen.canvas.clientHeight)];
  pen.beginPath();
  pen.roundRect(x - half, y - TAG_HEIGHT / 2, 2 * half, TAG_HEIGHT, TAG_HEIGHT / 2);
  pen.fill();
  caption(pen, text, [x, y + 1], "#0d1016", font);
}
