// Which camera this is, and what state its run is in.
import { $, tell, write } from "./dom.js";

const COMES_BACK = "This page picks up the next run by itself.";

// A word for the heading, and what to make of it.
function describe({ state, quiet_s }, { live, webcam }) {
  let cause = "The camera may be down, or this machine overloaded. posewire keeps trying.";
  if (!live) cause = "The file pauses here, or its next frame is slow to track.";
  if (webcam) cause = ""; // the camera's own bar says why
  return {
    waiting: ["Waiting", webcam ? "" : "No frame has come yet."],
    live: [live ? "Live" : "Playing"],
    stalled: ["No frames", `Frames stopped ${quiet_s} s ago. ${cause}`],
    finished: ["Finished", "That was the last frame. Ctrl-C in the terminal stops posewire."],
    stopped: ["Stopped", `posewire has stopped. ${COMES_BACK}`],
    lost: ["Disconnected", `The connection to posewire was lost; see its terminal. ${COMES_BACK}`],
    silent: ["No answer", "posewire is not answering. It may be suspended, or the connection may be down."],
  }[state];
}

function link([name, port], own) {
  const anchor = Object.assign(document.createElement("a"), { textContent: name, title: name, href: `//${location.hostname}:${port}/` });
  if (name === own) anchor.setAttribute("aria-current", "page");
  return anchor;
}

export function reset({ camera, viewers }) {
  document.title = `${camera} · posewire`;
  Object.assign($("camera"), { textContent: camera, title: camera });
  for (const id of ["size", "people", "frame"]) write($(id), "");
  $("cameras").replaceChildren(...Object.entries(viewers).map((viewer) => link(viewer, camera)));
  $("cameras").hidden = $("cameras").children.length < 2;
}

export function showStatus(status, hello) {
  const [word, notice] = describe(status, hello);
  document.body.dataset.state = status.state;
  document.body.classList.toggle("stale", !["live", "finished"].includes(status.state));
  write($("state"), word);
  tell($("notice"), notice);
}

export function showFrame({ poses }) {
  write($("size"), poses.size.join(" × "));
  write($("people"), poses.people.length === 1 ? "1 person" : `${poses.people.length} people`);
  write($("frame"), `frame ${poses.frame}`);
}
