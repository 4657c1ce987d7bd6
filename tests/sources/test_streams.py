"""Network cameras, against servers on loopback."""

import contextlib
import http.server
import itertools
import shutil
import ssl
import subprocess
import threading

import cv2
import numpy as np
import pytest

from posewire import PosewireError
from posewire.core.secrets import url_without_secrets, without_secrets
from posewire.settings import Capture
from posewire.sources import open_source
from posewire.sources.clock import SourceClock
from tests.media import needs_ffmpeg, pattern, pictures
from tools.processes import free_endpoint, posewire, tracked


@contextlib.contextmanager
def serving(body, heading="", status=200, tls=None):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            with contextlib.suppress(OSError):
                self.wfile.write(f"HTTP/1.0 {status} X\r\n{heading}\r\n".encode() + body)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http{'s' * bool(tls)}://localhost:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture(scope="module")
def fragments(tmp_path_factory):
    path = tmp_path_factory.mktemp("stream") / "live.mp4"
    return pattern(path, "-g 5 -bf 0 -movflags frag_keyframe+empty_moov", seconds=1).read_bytes()


def first_pictures(url, count, warn):
    source = open_source(url, Capture())
    assert source.live
    return list(itertools.islice(filter(None, source.pictures(warn)), count))


@needs_ffmpeg
def test_a_stream_named_like_a_file_is_live_and_keeps_its_own_times(fragments):
    said = []
    with serving(fragments) as url:
        found = first_pictures(f"{url}/stream.mp4?src=door", 35, said.append)
    assert [round(each.info.stamp_ns * 30e-9) for each in found] == [*range(30), *range(5)]
    assert said == [f"lost {url}/stream.mp4?***; trying again"]


@needs_ffmpeg
def test_a_streams_own_times_reach_the_pose_message(fragments):
    with serving(fragments) as url:
        messages = tracked(f"{url}/stream.mp4", "--seconds", 2, "--publish", free_endpoint())
    assert {round(each["stamp_ns"] * 30e-9) - each["frame"] % 30 for each in messages} == {0}


@needs_ffmpeg
def test_a_video_at_a_url_is_tracked_without_a_warning(fragments):
    with serving(fragments, f"Content-Length: {len(fragments)}\r\n") as url:
        result = posewire("track", f"{url}/walk.mp4", "--out", "-")
    assert len(result.stdout.splitlines()) == 30
    assert "warning" not in result.stderr.lower()


def test_bare_jpegs_are_given_no_times():
    jpeg = cv2.imencode(".jpg", np.zeros((32, 32, 3), np.uint8))[1].tobytes()
    part = b"--f\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (
        len(jpeg),
        jpeg,
    )
    with serving(5 * part, "Content-Type: multipart/x-mixed-replace; boundary=f\r\n") as url:
        assert [each.info.stamp_ns for each in first_pictures(url, 3, print)] == [None] * 3


def test_frames_that_come_in_bursts_keep_their_spacing():
    clock, period = SourceClock(), 40 * 10**6
    arrivals = [10**12 + (index // 5 + 1) * 5 * period for index in range(400)]
    placed = [clock.place(index * period, arrival) for index, arrival in enumerate(arrivals)]
    assert set(np.diff(placed[4:])) == {period}
    assert max(np.subtract(placed, arrivals)) == 0


@pytest.mark.parametrize("rate", [0.6, 0.999, 1.001, 2])
def test_a_clock_that_is_wrong_or_starts_again_never_runs_time_back_or_away(rate):
    clock, arrivals = SourceClock(), np.arange(3000) * 10**8
    placed = [clock.place(round(arrival % (100 * 10**9) * rate), arrival) for arrival in arrivals]
    assert np.diff(placed).min() > 0
    assert 0 <= (arrivals - placed).min() <= (arrivals - placed).max() <= 2.1e9


@needs_ffmpeg
@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_https_trusts_this_machines_authorities_and_says_when_it_does_not(
    fragments, tmp_path, monkeypatch
):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out crt"
    subprocess.run(request.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "crt", tmp_path / "key")
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    with serving(fragments, f"Content-Length: {len(fragments)}\r\n", tls=tls) as url:
        with pytest.raises(PosewireError, match="certificate"):
            pictures(f"{url}/walk.mp4")
        machine = ssl.get_default_verify_paths()._replace(cafile=str(tmp_path / "crt"))
        monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: machine)
        assert len(pictures(f"{url}/walk.mp4")) == 30


@pytest.mark.parametrize("path", ["/user=admin&password=hunter2&channel=1", "/a.mp4?hunter2"])
def test_a_refusal_is_named_without_the_password(path):
    with serving(b"", status=401) as url, pytest.raises(PosewireError) as raised:
        pictures(url + path)
    assert ("password is wrong" in str(raised.value), "hunter" in str(raised.value)) == (
        True,
        False,
    )


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("cannot open rtsp://me:p@ss/word@host/a: no", "cannot open rtsp://***@host/a: no"),
        ("lost rtsp://host/user=admin&password=secret&channel=1;", "lost rtsp://host/user=***;"),
        ("rtsp://host/user=admin_password=secret_channel=1.sdp", "rtsp://host/user=***"),
        ("http://host/video?user=me&pwd=p@ss", "http://***"),
        ("rtsp://me:p?ss@host/a", "rtsp://***"),
        ("http://host/video?secret", "http://host/video?***"),
        ("rtsps://host:7441/Zm9vYmFyYmF6cXV4", "rtsps://host:7441/***"),
        ("on ipc:///tmp/a-long-folder-name/poses.", "on ipc:///tmp/a-long-folder-name/poses."),
    ],
)
def test_passwords_and_tokens_are_struck_out(text, shown):
    assert without_secrets(text) == shown == without_secrets(shown)


def test_a_password_may_hold_spaces():
    assert url_without_secrets("run.source=rtsp://me:a b@host/") == "run.source=rtsp://***@host/"
