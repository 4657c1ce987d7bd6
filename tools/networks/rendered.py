"""The demo's figures as training data, in outfits, poses and views that the demo does not use."""

import numpy as np

from posewire.core.posture import frontness
from posewire.core.skeleton import JOINTS
from posewire.demo import figure
from posewire.demo.motion import turned, walking, waving
from posewire.demo.world import Scene
from tools.networks.corpus import Person, Picture, Source, packed


def rendered_people(count: int, rng: np.random.Generator) -> tuple[Source, list[Picture]]:
    """The people, and the empty courtyards that they stand in."""
    source, empty = Source(share=1.5, scene_share=2), []
    for index in range(count):
        if index % 20 == 0:
            height, distance = rng.uniform(1, 7), rng.uniform(5, 11)
            tilt = np.degrees(np.arctan2(height - 0.9, distance))
            zoom = 0.3 * np.hypot(distance, height)
            scene = Scene([], (288, 224), height, tilt, zoom=zoom, seed=100 + index)
            empty.append(Picture(packed(scene.empty()), np.zeros((0, 4)), everyone=True))
        pose = walking(rng.random(), min(rng.uniform(0, 3), rng.uniform(0.9, 1.3)))
        if rng.random() < 0.3:
            pose = waving(pose, rng.random(), int(rng.integers(2)))
        pose = turned(pose, rng.uniform(0, 2 * np.pi)) + np.array([rng.uniform(-1, 1), distance, 0])
        image, project = empty[-1].image(), scene.projection(0)
        polygons = figure.outlines(pose, figure.Outfit.random(rng), project)
        mask = np.zeros(image.shape[:2], np.uint8)
        figure.paint(image, polygons)
        figure.paint(mask, polygons, mask=True)
        corners = figure.extent(polygons).reshape(2, 2).cumsum(0).ravel()
        jpeg, joints, sure = packed(image), project(pose)[:, :2], np.ones(JOINTS)
        facing = frontness(joints, sure)
        source.people.append(Person(jpeg, corners, joints, sure, sure, mask=mask, frontness=facing))
        source.pictures.append(Picture(jpeg, corners[None], everyone=True))
    return source, empty
