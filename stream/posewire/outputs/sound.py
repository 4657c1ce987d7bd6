"""Carries a source's sound into the annotated video."""

from collections.abc import Iterator

import av
from av.container import OutputContainer

from posewire.sources import ffmpeg
from posewire.sources.base import Sound

_RATE_HZ = 48000


class SoundTrack:
    """Encoded afresh as AAC, which every container takes and every browser plays."""

    def __init__(self, sound: Sound, container: OutputContainer) -> None:
        self._container, self._reached_s = container, 0.0
        self._stream = container.add_stream("aac", _RATE_HZ, layout="stereo")
        self._frames = self._from_first_picture(sound)

    @staticmethod
    def _from_first_picture(sound: Sound) -> Iterator[av.AudioFrame]:
        with ffmpeg.open_media(sound.location) as source:
            resamplers, last_s = dict[tuple, av.AudioResampler](), -1.0
            for packet in ffmpeg.packets_past_damage(source):
                if packet is None or packet.stream is not source.streams.audio[0]:
                    continue
                for frame in ffmpeg.decoded(packet) or ():
                    if frame.time is None or frame.time <= max(last_s, sound.origin_s - 1e-6):
                        continue
                    last_s = frame.time
                    frame.pts -= round(sound.origin_s / frame.time_base)
                    # Broadcasts change from stereo to surround, and so does a damaged packet.
                    form = frame.format.name, frame.layout.name, frame.sample_rate
                    if form not in resamplers:
                        resamplers = {form: av.AudioResampler("fltp", "stereo", _RATE_HZ)}
                    yield from resamplers[form].resample(frame)

    def write_until(self, time_s: float) -> None:
        while self._reached_s < time_s and (frame := next(self._frames, None)) is not None:
            self._reached_s = (frame.time or 0) + frame.samples / _RATE_HZ
            self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        self._container.mux(self._stream.encode())
