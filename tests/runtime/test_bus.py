import pytest
import zmq

from posewire import PosewireError
from posewire.core.boxes import NO_BOXES
from posewire.core.messages import Feedback
from posewire.core.quality import Quality
from posewire.runtime.bus import sockets


@pytest.fixture
def ends():
    with zmq.Context() as context:
        outlet = sockets.Outlet(context, "feedback", "inproc://feedback")
        inlet = sockets.Inlet(context, "feedback", "inproc://feedback", ("reader",), lambda: None)
        outlet.await_subscribers({"reader"}, lambda: None)
        yield (
            lambda frame: outlet.send(
                Feedback(frame=frame, boxes=NO_BOXES, quality=Quality(1, 0, 1, 1))
            ),
            inlet,
        )
        context.destroy(0)


def test_a_message_waits_for_its_frame_and_a_stale_one_blocks_nothing(ends):
    send, inlet = ends
    for frame in (9000, 0, 1, 3):
        send(frame)
    heard = [[each.frame for each in inlet.up_to(frame, None)] for frame in (1, 2, 3)]
    assert heard == [[0, 1], [], [3]]
    assert inlet.up_to(4, 0) == []


def test_lock_step_gives_up_on_a_frame_that_never_comes(ends, monkeypatch):
    monkeypatch.setattr(sockets, "MOST_SILENCES", 2)
    with pytest.raises(PosewireError, match="frame 7 was never finished"):
        ends[1].up_to(7, None)
