// The table of nodes.
import { $ } from "./dom.js";

let known = [];

// A node's last figures outlive its frames, so they are shown only while frames flow.
export function showStatus({ state, nodes }) {
  known = nodes ?? known;
  $("nodes").replaceChildren();
  for (const { node, step_ms, rate_hz, dropped } of known) {
    const pace = state === "live" ? [step_ms.toFixed(1), rate_hz.toFixed(0)] : ["–", "–"];
    const row = $("nodes").insertRow();
    for (const text of [node, ...pace, dropped]) row.insertCell().textContent = text;
  }
}
