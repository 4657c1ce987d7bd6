"""The first pass of `association.method=flow`, which finds everyone in a whole file."""

from collections.abc import Iterable

from posewire.association.whole_file import Survey
from posewire.core.messages import Frame, Trajectories
from posewire.runtime.inline import InlineGraph
from posewire.runtime.stages import Surroundings
from posewire.settings import Settings


def first_pass(settings: Settings, frames: Iterable[Frame]) -> Trajectories:
    graph, survey = InlineGraph(settings, Surroundings(warn=lambda _: None)), Survey()
    graph.stages["association"].matcher.on_scan = survey.hear
    for frame in frames:
        graph.step(frame)
        survey.see_frame(frame.time_s, graph.last["proposals"][0].motion)
    return survey.trajectories()
