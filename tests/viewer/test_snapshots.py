"""The layers that go with a frame are that frame's."""

from types import SimpleNamespace

from posewire_nodes.web_snapshots import Snapshots


class Delivered:
    """An inlet whose messages have all come, as they have behind a paced file."""

    def __init__(self, messages):
        self._messages = messages

    def receive(self, timeout_ms=0):
        messages, self._messages = self._messages, []
        return messages


def test_each_frame_gets_its_own_evidence_and_each_person_their_last_sighting():
    looked_at = [[1, 2], [2], [2]]
    sent = []
    for frame, ids in enumerate(looked_at):
        sightings = {id: SimpleNamespace(id=id, frame=frame) for id in ids}
        people = [SimpleNamespace(id=id, sighting=sightings.get(id)) for id in (1, 2)]
        sent.append(SimpleNamespace(frame=frame, people=people))
    node = SimpleNamespace(inlet=lambda _: Delivered(sent), plan=SimpleNamespace(live=False))
    snapshots, found = Snapshots(node), []
    for frame, published in enumerate([[1, 2], [1, 2], [2]]):
        shot = snapshots.of({"frame": frame, "people": [{"id": id} for id in published]}, None, 1)
        assert shot.proposals.frame == shot.feedback.frame == frame
        found.append({each.id: each.frame for each in shot.sightings})
    assert found == [{1: 0, 2: 0}, {1: 0, 2: 1}, {2: 2}]
