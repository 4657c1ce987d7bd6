// The stream from posewire, which is opened again for as long as the page is.
const RETRY_MS = 1000, SILENCE_MS = 5000, GOING_AWAY = 1001;
let socket;

export function send(request) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(request));
}

// A picture that would have to queue is dropped: the newest frame wins.
export function upload(jpeg) {
  if (socket.readyState === WebSocket.OPEN && !socket.bufferedAmount) socket.send(jpeg);
}

function unpack(packet) {
  const length = new DataView(packet).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(packet, 4, length)));
  return { ...header, type: "frame", jpeg: new Blob([new Uint8Array(packet, 4 + length)]) };
}

// `on` has a function for each type of message, and `away`, which is told why there are none.
export function connect(on) {
  let silence, opened = false;
  socket = new WebSocket(`ws://${location.host}/stream`);
  socket.binaryType = "arraybuffer";
  socket.onmessage = ({ data }) => {
    opened = true;
    clearTimeout(silence);
    silence = setTimeout(() => on.away("silent"), SILENCE_MS);
    const message = typeof data === "string" ? JSON.parse(data) : unpack(data);
    on[message.type](message);
  };
  socket.onclose = ({ code }) => {
    clearTimeout(silence);
    if (opened) on.away(code === GOING_AWAY ? "stopped" : "lost");
    setTimeout(() => connect(on), RETRY_MS);
  };
}
