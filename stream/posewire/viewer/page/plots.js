// Latency and quality over time. The quality plots keep the run's best at the top, so that a
// lower quality looks lower however long it lasts.
import { $, roundUp, write } from "./dom.js";

const SPAN_S = 15, GAP_S = 2;
let history = [], bestParticles = 0, bestLabels = 0, usualBudget = 0;

// Runs of points on a square of 100, broken where frames stopped.
function runs(name, top) {
  const now = history.at(-1).time, found = [];
  history.forEach((each, index) => {
    if (!index || each.time - history[index - 1].time > GAP_S) found.push([]);
    found.at(-1).push([100 * (1 - (now - each.time) / SPAN_S), 100 * (1 - Math.min(1, each[name] / top))].map((at) => at.toFixed(1)));
  });
  return found;
}

const line = (points) => `M${points[0]}L${points.join(" ")}`;
const area = (points) => `${line(points)}V100H${points[0][0]}Z`;
const trace = (plot, part, shapes) => $(plot).querySelector(part).setAttribute("d", shapes.join(""));

function plot(name, top, topText, valueText) {
  const points = runs(name, top);
  trace(name, ".line", points.map(line));
  trace(name, ".area", points.map(area));
  write($(name).querySelector(".top"), topText);
  write($(`${name}-value`), valueText);
}

function plotLatency({ latency, budget }) {
  // One slow frame is cut off, and does not flatten the rest.
  const slow = history.map((each) => each.latency).sort((a, b) => a - b)[Math.floor(0.98 * history.length)];
  const top = roundUp(Math.max(1, slow, 1.2 * Math.max(usualBudget, ...history.map((each) => each.budget))));
  plot("latency", top, `${top} ms`, `${latency.toFixed(1)} ms`);
  trace("latency", ".limit", budget ? runs("budget", top).map(line) : []);
  $("budget-key").hidden = !budget;
}

function draw() {
  const newest = history.at(-1);
  if (!newest) return;
  const { quality, rungs, particles, labels } = newest, mostLabels = Math.max(bestLabels, labels);
  plotLatency(newest);
  plot("quality", rungs, "full", quality === rungs ? "full" : quality === 1 ? "lowest" : `rung ${quality} of ${rungs}`);
  plot("particles", bestParticles, bestParticles, particles);
  plot("labels", mostLabels, mostLabels.toLocaleString("en"), labels.toLocaleString("en"));
}

export function reset(hello) {
  [history, bestParticles, bestLabels, usualBudget] = [[], hello.best_particles, 0, 0];
  for (const path of document.querySelectorAll(".plot path")) path.removeAttribute("d");
  for (const text of document.querySelectorAll(".plot .top, .plotted output, #effort")) write(text, "");
}

export function showStatus({ away, best_labels, usual_budget_ms }) {
  if (!away) [bestLabels, usualBudget] = [best_labels, usual_budget_ms];
}

export function showFrame({ poses, control }) {
  const time = poses.time_ns / 1e9, { particles, labels, effort } = poses.quality;
  const rungs = control?.rungs || 1, quality = rungs - (control?.rung ?? 0);
  history = history.filter((each) => each.time < time && time - each.time <= SPAN_S);
  history.push({ time, latency: poses.latency_ms, budget: control?.budget_ms ?? 0, quality, rungs, particles, labels });
  write($("effort"), effort ?? "");
  draw();
}
