import cv2
import numpy as np
import pytest

from posewire.condensation import contours, joint_model
from posewire.condensation.person import PersonFilter
from posewire.core.messages import IDENTITY, MODES, Frame, Sighting
from posewire.core.quality import Quality
from posewire.core.skeleton import MIRRORED
from posewire.demo.world import demo_scene
from posewire.estimation.particles import ParticleFilter
from posewire.settings import Condensation


def test_converges_to_the_kalman_answer():
    rng, step, drift = np.random.default_rng(0), np.array([[1, 0.5], [0, 0.9]]), 0.3
    particles = ParticleFilter(rng.normal(size=(60_000, 2)), rng)
    mean = np.zeros(2)
    covariance = np.eye(2)
    for index, seen in enumerate([0.4, 1.1, 1.3, 2.4, 2.2, 3.5]):
        particles.resample(40_000 + 10_000 * (index % 3))
        particles.states = particles.states @ step.T + rng.normal(0, drift, particles.states.shape)
        particles.weigh(-0.5 * (particles.states[..., 0] - seen) ** 2 / 0.25)
        mean, covariance = step @ mean, step @ covariance @ step.T + drift**2 * np.eye(2)
        gain = covariance[0] / (covariance[0, 0] + 0.25)
        mean = mean + gain * (seen - mean[0])
        covariance = covariance - np.outer(gain, covariance[0])
    np.testing.assert_allclose(particles.mean()[0], mean, atol=0.015)
    np.testing.assert_allclose(particles.covariance()[0], covariance, atol=0.01)


def test_changing_the_count_is_unbiased_and_even_weights_are_left_alone():
    rng, means = np.random.default_rng(0), []
    states, log_weights = rng.normal(size=(20, 1)), rng.normal(size=20)
    for _ in range(2000):
        particles = ParticleFilter(states, rng)
        particles.resample()
        np.testing.assert_array_equal(particles.states[0], states)
        particles.weigh(log_weights)
        particles.resample(3)
        means.append(particles.states.mean())
    assert np.mean(means) == pytest.approx(
        np.average(states[:, 0], weights=np.exp(log_weights)), abs=0.03
    )


def test_draws_from_an_importance_function_do_not_count_the_image_twice():
    rng = np.random.default_rng(0)
    particles = ParticleFilter(rng.normal(size=(100_000, 1)), rng)

    def near_the_measurement(count):
        states = rng.normal(2, 1, (count, 1))
        return states, 0.5 * ((states[:, 0] - 2) ** 2 - states[:, 0] ** 2)

    particles.refresh(0.5, near_the_measurement)
    particles.weigh(-0.5 * (particles.states[..., 0] - 2) ** 2)
    assert particles.mean()[0, 0] == pytest.approx(1, abs=0.02)


def test_holds_both_modes_and_its_map_is_one_of_them():
    rng = np.random.default_rng(0)
    particles = ParticleFilter(rng.uniform(-5, 5, (4000, 1)), rng)
    for _ in range(30):
        particles.resample()
        particles.states += rng.normal(0, 0.2, particles.states.shape)
        particles.weigh(-0.5 * (np.abs(particles.states[..., 0]) - 3) ** 2 / 0.1)
    assert 0.3 < particles.weights[particles.states[..., 0] > 0].sum() < 0.7
    assert abs(particles.most_probable()[0, 0]) == pytest.approx(3, abs=0.3)


@pytest.mark.parametrize("evidence", ["blob", "contour"])
def test_follows_a_blob_on_a_known_background_and_a_contour_through_clutter(evidence):
    rng = np.random.default_rng(1)
    ring = np.exp(2j * np.pi * np.arange(24) / 24).view(float).reshape(-1, 2)
    background = np.full((160, 240), 110, np.uint8)
    particles = ParticleFilter(rng.normal([40, 80], 3, (600, 2)), rng)
    errors = []
    for x, y, dx, dy, shade in rng.integers(
        [0, 0, -40, -40, 0], [240, 160, 40, 40, 150], (90, 5)
    ).tolist():
        cv2.line(background, (x, y), (x + dx, y + dy), (shade,), 2)
    for step in range(50):
        centre = np.array([40 + 3 * step, 80 + round(30 * np.sin(step / 8))])
        image = cv2.circle(background.copy(), centre.tolist(), 16, (200,), -1)
        particles.resample()
        particles.states += rng.normal(0, 4, particles.states.shape)
        if evidence == "blob":
            particles.weigh(
                contours.foreground_log_likelihood(
                    np.uint8(255) * (image != background), particles.states[0, :, None] + 14 * ring
                )
            )
        else:
            outlines = particles.states[0, :, None] + 16 * ring
            particles.weigh(
                contours.edge_log_likelihood(
                    image, outlines, np.broadcast_to(ring, outlines.shape).copy(), 1.5
                )
            )
        errors.append(np.hypot(*(particles.mean()[0] - centre)))
    assert max(errors) < 3


class Standing:
    """Feeds the pose filter sightings of someone who does not move."""

    def __init__(self):
        self.image, truth = demo_scene().render(0)
        self.joints, self.box, self.count = truth.joints[3], truth.boxes[3], 0
        self.filter = PersonFilter(Condensation(), self.sighting(self.joints), 64, 0.0)

    def sighting(self, *candidates):
        modes = np.zeros((17, MODES, 4))
        for index, joints in enumerate(candidates):
            modes[:, index, :2], modes[:, index, 2:] = joints, (2, 1 / len(candidates))
        return Sighting(
            key=1,
            box=self.box,
            presence=5.0,
            look=np.zeros(0),
            modes=modes,
            visibility=np.ones(17),
            sigma=np.full(17, 3.0),
            window=self.box,
            mask=np.zeros((0, 0), np.uint8),
        )

    def see(self, frames, *candidates):
        for _ in range(frames):
            self.count += 1
            sighting = (self.count, self.sighting(*candidates)) if candidates else None
            self.filter.step(
                Frame(self.count, self.count * 33_333_333, self.image),
                self.count / 30,
                self.box,
                np.zeros(2),
                IDENTITY,
                None,
                sighting,
                Quality(64, 0, 1, 1.0),
                hidden=not candidates,
            )
        return self.filter.estimate[:, :2]


def test_a_brief_swap_of_left_and_right_is_ignored_and_a_lasting_one_is_followed():
    person = Standing()
    person.see(10, person.joints)
    np.testing.assert_allclose(person.see(2, person.joints[MIRRORED]), person.joints, atol=1)
    np.testing.assert_allclose(
        person.see(8, person.joints[MIRRORED]), person.joints[MIRRORED], atol=1
    )


def test_two_candidates_are_never_averaged_and_a_lost_limb_is_found_again():
    person = Standing()
    elsewhere = person.joints + np.where(np.arange(17) == 9, 40, 0)[:, None]
    for _ in range(10):
        wrist = person.see(1, elsewhere, person.joints)[9]
        assert min(np.hypot(*(wrist - each[9])) for each in (elsewhere, person.joints)) < 1
    np.testing.assert_allclose(person.see(3, elsewhere), elsewhere, atol=1)


def test_a_hidden_person_is_predicted_with_growing_sigma():
    person = Standing()
    person.see(5, person.joints)
    _, sigma_seen, state_seen = person.filter.report(person.box, (640, 480))
    person.see(12)
    joints, sigma, state = person.filter.report(person.box, (640, 480))
    assert (set(state_seen), set(state)) == ({"seen"}, {"predicted"})
    assert (sigma > sigma_seen).all()
    assert joints[:, 2].max() <= 0.4


def test_the_nose_weighs_once_in_the_heads_block():
    modes = Standing().sighting(demo_scene().render(0)[1].joints[3]).modes

    def cost_of_moving(joints):
        states, moved = joint_model.start(modes, 1), modes.copy()
        moved[joints, 0, 1] += 3
        rest = np.ones(17), np.array([0.0, 0, 4000, 4000]), 1.0, 0.0, 0.03, np.zeros((3, 1, 7))
        return (
            joint_model.observe(states.copy(), modes, *rest)
            - joint_model.observe(states, moved, *rest)
        )[0, 0]

    assert cost_of_moving([0]) == pytest.approx(cost_of_moving([3, 4]) / 2, rel=0.1)
