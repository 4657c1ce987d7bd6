// The budget's slider. The run holds the value, so every page shows the same.
import { send } from "./connection.js";
import { $, tell, write } from "./dom.js";

const LEAST_RANGE_MS = 60;
const ECHO_MS = 700; // until then, a status may be older than the drag
let draggedAt = -Infinity;

function whyFixed({ live, sets_budget }) {
  if (!live) return "Every frame of this file is tracked at full quality. To play it as a camera, within a budget, add --live.";
  return sets_budget ? "" : "Capture runs elsewhere; set the budget there, with --budget-ms.";
}

export function reset(hello) {
  $("budget-controls").hidden = Boolean(whyFixed(hello));
  tell($("budget-note"), whyFixed(hello));
  $("hopeless").hidden = true;
}

export function showStatus({ state, budget_ms, usual_budget_ms }, { live }) {
  const running = Boolean(budget_ms) && state !== "finished";
  $("budget").disabled = !running;
  $("budget-reset").disabled = !running || budget_ms === usual_budget_ms;
  write($("budget-value"), !live ? "none" : running ? `${budget_ms < 10 ? budget_ms : Math.round(budget_ms)} ms` : "");
  if (state !== "live") $("hopeless").hidden = true;
  if (running && performance.now() - draggedAt > ECHO_MS) {
    $("budget").max = Math.max(LEAST_RANGE_MS, 10 * Math.round(usual_budget_ms / 5), Math.ceil(budget_ms));
    $("budget").value = budget_ms;
  }
}

export function showFrame({ control }) {
  $("hopeless").hidden = !control?.hopeless;
}

$("budget").addEventListener("input", () => {
  draggedAt = performance.now();
  send({ type: "budget", budget_ms: $("budget").valueAsNumber });
});
$("budget-reset").addEventListener("click", () => send({ type: "budget", budget_ms: 0 }));
