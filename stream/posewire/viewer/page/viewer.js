// Passes each message to the parts of the page that show it.
import * as budget from "./budget.js";
import * as camera from "./camera/role.js";
import { connect, send } from "./connection.js";
import * as heading from "./heading.js";
import * as layers from "./layers.js";
import * as nodes from "./nodes.js";
import * as plots from "./plots.js";
import * as bodies from "./views/bodies.js";
import * as map from "./views/map.js";
import * as picture from "./views/picture.js";

const FRAME_PARTS = [heading, budget, plots, picture, bodies, map];
const STATUS_PARTS = [heading, budget, plots, nodes, camera];
let hello, decoding = Promise.resolve();

// A hidden page asks for no frames, and so costs the tracker nothing.
function askForFrame() {
  if (!document.hidden) send({ type: "ready", layers: layers.chosen() });
}

function showStatus(status) {
  for (const part of STATUS_PARTS) part.showStatus(status, hello);
}

async function showFrame(frame) {
  const decoded = await picture.decode(frame);
  if (frame.poses.run === hello.run) for (const part of FRAME_PARTS) part.showFrame(decoded, hello);
}

connect({
  hello(message) {
    if (message.run !== hello?.run) for (const part of FRAME_PARTS) part.reset(message);
    hello = message;
    askForFrame();
  },
  status: showStatus,
  away: (state) => showStatus({ state, away: true }),
  replaced: camera.giveWay,
  frame(frame) {
    decoding = decoding.then(() => showFrame(frame)).catch(reportError).then(askForFrame);
  },
});
document.addEventListener("visibilitychange", askForFrame);
layers.onChange(() => {
  picture.draw();
  askForFrame();
});
