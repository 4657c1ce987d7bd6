// Whether this page is the run's camera. The camera is on only while a run takes its pictures.
import { send, upload } from "../connection.js";
import { $, write } from "../dom.js";
import { Device } from "./device.js";

const AGAIN = "Try again";
const WORDS = {
  nobody: ["No page is the camera.", "Use this camera"],
  another: ["Another page is the camera, and this one is watching.", "Take over"],
  asking: ["Allow this page to use the camera. Its pictures go only to posewire.", "Cancel"],
  on: ["This page is the camera.", "Stop the camera"],
  refused: ["The camera was refused. Allow it with the icon beside the address, and check that the system lets this browser use cameras.", AGAIN],
  missing: ["No camera was found. Plug one in, and it will start by itself.", AGAIN],
  busy: ["The camera would not open. Close any other program or browser that is using it, and it will start by itself.", AGAIN],
  lost: ["The camera was lost. It will start again by itself once it is back.", AGAIN],
};
let wanted, holder, takingOver = false;
// A page that has watched another, or been told to stop, turns its camera on only at a click.
let volunteers = true;

const device = new Device((state) => {
  send(state === "on" ? { type: "claim", take_over: takingOver } : { type: "release" });
  if (state === "on" || state === "off") takingOver = false;
  showBar();
}, upload);

function showBar() {
  const [text, action] = WORDS[device.state !== "off" ? device.state : holder === "another" ? "another" : "nobody"];
  $("webcam").hidden = !wanted;
  $("webcam").classList.toggle("trouble", action === AGAIN);
  write($("webcam-text"), text);
  write($("webcam-button"), action);
}

export function showStatus(status, { webcam }) {
  wanted = status.away || status.state === "finished" ? null : webcam;
  holder = status.holder;
  if (!wanted) device.close();
  else if (device.state === "off" && holder === "another") volunteers = false;
  else if (device.state === "off" && volunteers) device.open(wanted);
  showBar();
}

export function giveWay() {
  volunteers = false;
  device.close();
}

$("webcam-button").addEventListener("click", () => {
  if (["on", "asking"].includes(device.state)) return giveWay();
  volunteers = takingOver = true;
  device.open(wanted);
});
