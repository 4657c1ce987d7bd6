// A camera track's pictures, as JPEGs.

// Each picture once, as it comes.
async function* delivered(track) {
  const reader = new MediaStreamTrackProcessor({ track, maxBufferSize: 1 }).readable.getReader();
  for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
}

// For a browser that cannot do that: whatever is showing, at the camera's rate.
async function* sampled(track, sleep) {
  const video = Object.assign(document.createElement("video"), { muted: true, playsInline: true, srcObject: new MediaStream([track]) });
  await video.play();
  const periodMs = 1000 / (track.getSettings().frameRate || 30);
  for (let due = performance.now(); track.readyState === "live"; due = Math.max(due + periodMs, performance.now())) {
    await sleep(due - performance.now());
    yield createImageBitmap(video);
  }
}

// Resolves when the track ends. A muted or ended one gives black pictures, which are not sent.
export async function sendPictures(track, onJpeg) {
  const worker = new Worker(new URL("worker.js", import.meta.url));
  let answer;
  const failure = new Promise((_, reject) => (worker.onerror = reject));
  const ask = (job, handedOver) => new Promise((resolve) => {
    answer = resolve;
    worker.postMessage(job, handedOver);
  });
  worker.onmessage = ({ data }) => answer(data);

  async function pump() {
    const pictures = "MediaStreamTrackProcessor" in window ? delivered(track) : sampled(track, (sleepMs) => ask({ sleepMs }));
    for await (const picture of pictures) {
      if (track.readyState === "live" && !track.muted) onJpeg(await ask({ picture }, [picture]));
      else picture.close();
    }
  }
  await Promise.race([pump(), failure]).finally(() => worker.terminate());
}
