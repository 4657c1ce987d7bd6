"""Opens files and URLs with OpenCV's FFmpeg backend."""

import os

import cv2

from posewire.sources.base import USUAL_FPS

_TIMEOUT_MS = 3000


def quieten() -> None:
    """FFmpeg's log can print a URL's password, and our own errors say the rest."""
    os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def open_capture(location: str, *, live: bool = False) -> cv2.VideoCapture:
    quieten()
    # Each decoding thread holds back a frame, and none is needed to keep up with a camera.
    options = [
        cv2.CAP_PROP_N_THREADS,
        1,
        cv2.CAP_PROP_OPEN_TIMEOUT_MSEC,
        3 * _TIMEOUT_MS,
        cv2.CAP_PROP_READ_TIMEOUT_MSEC,
        _TIMEOUT_MS,
    ]
    capture = cv2.VideoCapture(location, cv2.CAP_FFMPEG, options if live else options[:2])
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    return capture


def frame_rate(capture: cv2.VideoCapture) -> float:
    rate = capture.get(cv2.CAP_PROP_FPS)  # -1 where it is unknown
    return rate if 0 < rate < 1000 else USUAL_FPS
