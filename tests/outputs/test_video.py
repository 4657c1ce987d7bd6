from contextlib import closing

import numpy as np
import pytest

from posewire.outputs import output_kind
from posewire.sources.videos import Video
from tests.media import assert_alike, ffmpeg, needs_ffmpeg, pattern, pictures, probe
from tests.test_subscriber import message

pytestmark = needs_ffmpeg
ORANGE = np.full((49, 65, 3), (20, 120, 240), np.uint8)


def filmed(path, times_s, fps=30.0, sound=None):
    output = output_kind(str(path))(str(path))
    output.fps, output.sound = fps, sound
    for frame, time_s in enumerate(times_s):
        output.write(message(frame, time_ns=10**18 + round(time_s * 1e9)), ORANGE)
    return output


@pytest.mark.parametrize("ending", [".mp4", ".mov", ".mkv", ".avi"])
def test_frames_are_h264_and_placed_by_their_times(ending, tmp_path):
    times_s = [0, 0.1, 0.2, 3.2, 3.3, 6.8]
    filmed(path := tmp_path / f"seen{ending}", times_s).close()
    streams, found_s = probe(path)
    assert (streams["video"]["codec_name"], streams["video"]["pix_fmt"]) == ("h264", "yuv420p")
    assert found_s == pytest.approx(times_s, abs=0.002)
    assert_alike(pictures(path)[-1].image, ORANGE[:48, :64])


@pytest.mark.parametrize("fps", [89.9, 30000 / 1001, 0.5, 999.3])
def test_any_rate_is_written_and_lasts_as_long_as_it_did(fps, tmp_path):
    filmed(tmp_path / "seen.mp4", np.arange(9) / fps, fps).close()
    video = probe(tmp_path / "seen.mp4")[0]["video"]
    assert (video["nb_frames"], float(video["duration"])) == (
        "9",
        pytest.approx(9 / fps, abs=0.002),
    )


def test_a_photos_name_is_shown_in_the_corner(tmp_path):
    with closing(filmed(tmp_path / "seen.mp4", [0])) as output:
        output.write(message(1, time_ns=10**18 + 10**8, source="a.jpg"), ORANGE)
    plain, labelled = (each.image[:10, :20, 0].max() for each in pictures(tmp_path / "seen.mp4"))
    assert plain < 50 < 150 < labelled


def test_a_wall_clock_that_jumps_does_not_move_the_frames(tmp_path):
    with closing(filmed(tmp_path / "seen.mp4", [])) as output:
        for frame, hours in enumerate([5, 9, 1]):
            output.steady_ns = frame * 10**8
            output.write(message(frame, time_ns=hours * 3600 * 10**9), ORANGE)
    assert probe(tmp_path / "seen.mp4")[1] == pytest.approx([0, 0.1, 0.2])


@pytest.mark.parametrize("ending", [".mp4", ".mov", ".mkv", ".avi"])
def test_what_is_on_disk_plays_though_the_file_is_never_closed(ending, tmp_path):
    sound = Video(pattern(tmp_path / "short_sound.mp4", seconds=0.1, sound="sine=d=1")).sound
    with closing(filmed(path := tmp_path / f"seen{ending}", np.arange(120) / 30, sound=sound)):
        (left := tmp_path / f"left{ending}").write_bytes(path.read_bytes())
    assert len(probe(left)[1]) >= 75
    assert len(pictures(left, print)) >= 75


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "aac"), ("a.avi", "pcm_u8"), ("a.ts", "ac3")]
)
def test_a_files_sound_is_kept_in_step(name, codec, tmp_path):
    beep = "aevalsrc='sin(3000*t)*between(t,1,1.2)':d=9"
    sound = Video(pattern(tmp_path / name, f"-c:a {codec}", sound=beep)).sound
    filmed(tmp_path / "seen.mp4", np.arange(60) / 30, sound=sound).close()
    raw = ffmpeg("-i", tmp_path / "seen.mp4", "-ac", 1, "-ar", 8000, "-f", "f32le", "-")
    samples = np.frombuffer(raw, "<f4")
    assert np.argmax(samples > 0.3) / 8000 == pytest.approx(1, abs=0.05)
    assert len(samples) / 8000 == pytest.approx(2, abs=0.15)
