"""Files are read as a player shows them, and damage costs only what is damaged."""

import os
import sys

import cv2
import numpy as np
import pytest

from posewire import PosewireError
from posewire.settings import Capture
from posewire.sources import open_source
from tests.media import assert_alike, ffmpeg, needs_ffmpeg, pattern, pictures

pytestmark = needs_ffmpeg


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    path = tmp_path_factory.mktemp("card") / "card.mp4"
    return pattern(path, "-g 15 -crf 12 -movflags faststart", seconds=4)


def ticks(found):
    return [round(picture.time_ns * 30e-9) for picture in found]


@pytest.mark.parametrize("ending", ["mp4", "mkv", "avi", "ts"])
def test_damage_is_skipped_and_told_once(ending, card, tmp_path):
    ffmpeg("-i", card, "-c", "copy", path := tmp_path / f"holes.{ending}")
    content, said = bytearray(path.read_bytes()), []
    for start in (len(content) // 3, len(content) // 2):
        content[start : start + 8192] = bytes(8192)
    path.write_bytes(content)
    found = pictures(path, said.append)
    assert (len(said), "damaged" in said[0]) == (1, True)
    a_byte_a_frame = ["-vsync", 0, "-s", "1x1", "-pix_fmt", "gray", "-f", "rawvideo", "-"]
    assert len(found) >= len(ffmpeg("-i", path, *a_byte_a_frame)) > 60
    np.testing.assert_array_equal(found[-1].image, pictures(card)[-1].image)


@pytest.mark.parametrize("ending", ["mp4", "mkv", "avi"])
def test_a_cut_file_is_said_to_end_early(ending, card, tmp_path):
    ffmpeg("-i", card, "-c", "copy", "-movflags", "faststart", path := tmp_path / f"cut.{ending}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    said = []
    assert 45 < len(pictures(path, said.append)) < 75
    assert (len(said), "ended early" in said[0]) == (1, True)


def test_healthy_files_get_no_warning(card, tmp_path):
    ffmpeg("-ss", 1.4, "-i", card, "-c", "copy", tmp_path / "trimmed.mp4")
    assert ticks(pictures(tmp_path / "trimmed.mp4")) == list(range(78))
    for name in ("long_sound.mkv", "long_sound.mp4"):
        assert len(pictures(pattern(tmp_path / name, seconds=1, sound="sine=d=3"))) == 30


@pytest.mark.parametrize("name", ["reordered.avi", "late_start.ts", "untimed.h264"])
def test_frames_are_evenly_timed_from_zero_whatever_the_container_stores(name, tmp_path):
    assert ticks(pictures(pattern(tmp_path / name, "-c:v libx264", seconds=1))) == list(range(30))


def test_a_title_in_another_encoding_does_not_matter(tmp_path):
    path = pattern(tmp_path / "titled.avi", "-metadata title=Cafe", seconds=1)
    path.write_bytes(path.read_bytes().replace(b"Cafe", "Café".encode("latin-1"), 1))
    assert len(pictures(path)) == 30


def test_time_goes_on_through_recordings_that_were_joined(tmp_path):
    part = pattern(tmp_path / "part.ts", "-c:v libx264").read_bytes()
    (tmp_path / "joined.ts").write_bytes(2 * part)
    assert ticks(pictures(tmp_path / "joined.ts", print)) == list(range(120))


def test_a_file_can_be_taken_up_in_the_middle(card):
    found = list(open_source(str(card), Capture()).pictures(pytest.fail, 100))
    assert ticks(found) == list(range(100, 120))


@pytest.mark.parametrize("squeeze", ["scale=160:60,setsar=1/2", "scale=80:120,setsar=2"])
def test_pixels_that_are_not_square_are_stretched(squeeze, card, tmp_path):
    ffmpeg("-i", card, "-frames:v", 1, "-vf", squeeze, "-crf", 12, tmp_path / "squeezed.mp4")
    assert_alike(pictures(tmp_path / "squeezed.mp4")[0].image, pictures(card)[0].image, 12)


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ([0, 1, 0, -1, 0], lambda image: np.rot90(image, -1)),
        ([0, -1, 0, 1, 0], np.rot90),
        ([-1, 0, 0, 0, -1], lambda image: np.rot90(image, 2)),
        ([-1, 0, 0, 0, 1], np.fliplr),
    ],
    ids=["clockwise", "anticlockwise", "upside down", "mirrored"],
)
def test_a_rotation_tag_is_honoured(matrix, shown, card, tmp_path):
    movie = bytearray(card.read_bytes())
    # As a phone writes it; ffmpeg's option for it varies by version.
    start = movie.index(b"tkhd") + 44
    movie[start : start + 20] = (np.array(matrix) << 16).astype(">i4").tobytes()
    (tmp_path / "tagged.mp4").write_bytes(movie)
    found = pictures(tmp_path / "tagged.mp4")[-1].image
    np.testing.assert_array_equal(found, shown(pictures(card)[-1].image))


@pytest.mark.parametrize(
    "options",
    [
        "-pix_fmt yuv420p10le -color_trc arib-std-b67 -color_primaries bt2020",
        "-flags +ildct+ilme",
        "-vf scale=out_color_matrix=bt709 -colorspace bt709",
    ],
    ids=["a phone's HDR", "interlaced", "HD colours"],
)
def test_other_kinds_of_pixel_give_the_same_picture(options, card, tmp_path):
    found = pictures(pattern(tmp_path / "other.mp4", f"-crf 12 {options}", seconds=0.1))
    assert_alike(found[0].image, pictures(card)[0].image, 6)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_is_read(card, tmp_path):
    (video := tmp_path / os.fsdecode(b"caf\xe9.mp4")).write_bytes(card.read_bytes())
    video.with_suffix(".png").write_bytes(cv2.imencode(".png", pictures(video)[0].image)[1])
    assert pictures(tmp_path)[0].info.file_name == "caf\\xe9.png"


def test_a_folders_bad_pictures_are_skipped_and_named_once(tmp_path):
    for name in ("0.jpg", "2.HEIC", "3.png"):
        (tmp_path / name).touch()
    with pytest.raises(PosewireError, match=r"0\.jpg is not a picture"):
        pictures(tmp_path)
    for name in ("1.png", "4.png"):
        cv2.imwrite(str(tmp_path / name), np.zeros((32, 32, 3), np.uint8))
    said = []
    found = pictures(tmp_path, said.append)
    assert ([each.info.file_name for each in found], ticks(found)) == (["1.png", "4.png"], [1, 4])
    (warning,) = said
    assert all(part in warning for part in ("3 of 5", "0.jpg", "2.HEIC is HEIC", "3.png"))


@pytest.mark.parametrize(("name", "cause"), [("a.heic", "HEIC"), ("a.avif", "tiled picture")])
def test_a_tiled_photo_is_refused_by_name(name, cause, card, tmp_path):
    tiles = ["-map", 0, "-map", 0, "-frames:v", 1, "-c", "copy", "-brand", "mif1", "-f", "mp4"]
    ffmpeg("-i", card, *tiles, tmp_path / name)
    with pytest.raises(PosewireError, match=cause):
        pictures(tmp_path / name)


@pytest.mark.parametrize("name", ["notes.txt", "song.wav", "empty.mp4"])
def test_what_is_no_video_is_refused(name, tmp_path):
    (tmp_path / "notes.txt").write_text("1,-1,10,10,40,100,0.9\n" * 200)
    ffmpeg("-f", "lavfi", "-i", "sine=d=0.1", tmp_path / "song.wav")
    (tmp_path / "empty.mp4").touch()
    with pytest.raises(PosewireError, match="not a video"):
        pictures(tmp_path / name)
