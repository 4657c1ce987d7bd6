"""The plain loop that a peer's user would write: peer_loop.py SHARED PEER VIDEO [live]"""

import itertools
import sys
import time
from importlib import import_module

import cv2

if __name__ == "__main__":
    shared, name, video, *live = sys.argv[1:]
    sys.path.append(f"{shared}/bench")
    cv2.setNumThreads(1)
    capture = cv2.VideoCapture(video)
    fps = capture.get(cv2.CAP_PROP_FPS)
    step, began_s = import_module("peer").PEERS[name](fps), time.perf_counter()
    for index in itertools.count():
        if (image := capture.read()[1]) is None:
            break
        if live:
            time.sleep(max(0.0, began_s + index / fps - time.perf_counter()))
        step(cv2.cvtColor(image, cv2.COLOR_BGR2RGB))
