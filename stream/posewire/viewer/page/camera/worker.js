// Encodes pictures, and keeps time. A hidden page's own timers and encoder run once a second; a
// worker's run at full rate.
const canvas = new OffscreenCanvas(1, 1);

async function encode(picture) {
  const [width, height] = [picture.displayWidth ?? picture.width, picture.displayHeight ?? picture.height];
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  canvas.getContext("2d").drawImage(picture, 0, 0);
  picture.close();
  return (await canvas.convertToBlob({ type: "image/jpeg", quality: 0.9 })).arrayBuffer();
}

onmessage = ({ data: { picture, sleepMs } }) => {
  if (picture) encode(picture).then((jpeg) => postMessage(jpeg, [jpeg]), reportError);
  else setTimeout(() => postMessage(null), sleepMs);
};
