"""Reads COCO-format sets into memory, compressed, at the resolution that training needs."""

import json
import pickle
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy.io import loadmat

from posewire.core.boxes import overlaps
from posewire.core.posture import flesh_corners, frontness, stature
from posewire.core.skeleton import ANKLES, HIPS, JOINTS, KNEES
from tools.labels import image_files, is_held_out, read_labels

SETS = Path(__file__).with_name("sets.toml")
MISTAKES, MODEL_BOXES = "mistakes.npy", "-model-boxes.json"
PERSON_PIXELS = 240
SCENE_PIXELS = 480


def packed(image: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 93])[1].tobytes()


@dataclass
class _Photo:
    jpeg: bytes

    def image(self) -> np.ndarray:
        return cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_COLOR)


@dataclass
class Person(_Photo):
    corners: np.ndarray  # left, top, right, bottom
    joints: np.ndarray  # (17, 2)
    trust: np.ndarray  # weight of each joint's position; 0 where it has none
    visible: np.ndarray  # 0 to 1; NaN where nobody knows
    true_box: bool = True
    mask: np.ndarray | None = None
    by_people: bool = False  # labelled by people, so fit to validate on
    frontness: float = np.nan


@dataclass
class Picture(_Photo):
    corners: np.ndarray  # (people, 4)
    everyone: bool
    animals: Sequence[np.ndarray] = ()  # corners of those that nobody rides or holds


@dataclass
class Source:
    share: float
    scene_share: float
    people: list[Person] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    heads: bool = False  # every picture is of one large head


@dataclass
class Corpus:
    sources: dict[str, Source]
    scenes: list[Picture]
    held_out: Source
    mistakes: np.ndarray | None = None  # rows of an index into `exhaustive`, corners and belief

    @property
    def exhaustive(self) -> list[Picture]:
        """The pictures in which whatever is not boxed is nobody."""
        labelled = [picture for source in self.sources.values() for picture in source.pictures]
        return self.scenes + [picture for picture in labelled if picture.everyone]


def _plausible(guess: np.ndarray, corners: np.ndarray, image_height: int) -> np.ndarray:
    """Which model-labelled joints to keep: it puts legs that are out of view along the bottom."""
    kept, margin = guess[:, 2] > 0, 0.05 * (corners[2:] - corners[:2]).max()
    kept &= ((guess[:, :2] > corners[:2] - margin) & (guess[:, :2] < corners[2:] + margin)).all(1)
    kept[KNEES] &= kept[HIPS]
    height = stature(guess[:, :2], kept)
    if corners[3] > 0.97 * image_height:
        kept[KNEES] &= guess[KNEES, 1] < image_height - 0.04 * height
        kept[ANKLES] &= guess[ANKLES, 1] - guess[KNEES, 1] > 0.12 * height
    kept[ANKLES] &= kept[KNEES]
    return kept


def _person(
    image: np.ndarray, corners: np.ndarray, labelled: np.ndarray | None, guess: np.ndarray | None
) -> Person:
    person = Person(b"", corners, np.zeros((JOINTS, 2)), np.zeros(JOINTS), np.full(JOINTS, np.nan))
    if guess is not None:
        kept = _plausible(guess, corners, len(image))
        person.joints[kept], person.trust[kept] = guess[kept, :2], 0.8
        person.visible = np.where(kept, 0.9, 0.15)
    if labelled is not None and (known := labelled[:, 2] > 0).any():
        gap = (
            np.linalg.norm(person.joints - labelled[:, :2], axis=1)
            / np.ptp(corners.reshape(2, 2), axis=0).max()
        )
        agreed = known & (person.trust > 0) & (gap < 0.06)
        disputed = known & (person.trust > 0) & (gap >= 0.06)
        person.joints[known] = np.where(
            agreed[:, None], (person.joints + labelled[:, :2]) / 2, labelled[:, :2]
        )[known]
        person.trust[known] = np.where(disputed, 0.7, 1.0)[known]
        person.visible = np.nan_to_num(person.visible)
        person.visible[known] = np.where(labelled[known, 2] == 2, 1.0, 0.4)
        person.by_people = True
    person.frontness = frontness(person.joints, person.trust)
    if guess is not None and person.frontness < -0.4:  # the teacher puts a face on a back, too
        person.visible[:3] = 0.05
    return person


def _mask(annotation: dict, shape: tuple[int, ...], mask_file: Path | None) -> np.ndarray | None:
    if mask_file and mask_file.exists():
        return np.uint8(255) * (loadmat(mask_file)["groundtruth"] > 0)
    if isinstance(polygons := annotation.get("segmentation"), list) and polygons:
        points = [np.reshape(polygon, (-1, 2)).astype(np.int32) for polygon in polygons]
        return cv2.fillPoly(np.zeros(shape[:2], np.uint8), points, (255,))
    return None


def _shrunk(image: np.ndarray, zoom: float) -> np.ndarray:
    size = max(1, round(image.shape[1] * zoom)), max(1, round(image.shape[0] * zoom))
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def _trim(person: Person, image: np.ndarray) -> Person:
    """Keep only the surroundings that a crop can reach."""
    side = (person.corners[2:] - person.corners[:2]).max()
    centre = (person.corners[:2] + person.corners[2:]) / 2
    left, top = origin = np.maximum(centre - 0.9 * side, 0).astype(int)
    right, bottom = (centre + 0.9 * side).astype(int) + 1
    zoom = min(1.0, PERSON_PIXELS / side)
    person.jpeg = packed(_shrunk(image[top:bottom, left:right], zoom))
    if person.mask is not None:
        person.mask = _shrunk(person.mask[top:bottom, left:right], zoom)
    person.joints = (person.joints - origin + 0.5) * zoom - 0.5
    person.corners = (person.corners - np.tile(origin, 2) + 0.5) * zoom - 0.5
    return person


def _picture(
    image: np.ndarray, corners: list[np.ndarray], everyone: bool, animals: Sequence[list] = ()
) -> Picture:
    zoom = min(1.0, SCENE_PIXELS / max(image.shape))
    picture = Picture(packed(_shrunk(image, zoom)), np.reshape(corners, (-1, 4)) * zoom, everyone)
    _add_animals(picture, np.reshape(animals, (-1, 2, 2)).cumsum(1).reshape(-1, 4) * zoom)
    return picture


def _read_set(entry: dict, labels: Path, images: Path) -> tuple[Source, Source]:
    """What to train on, and what is held out."""
    source, held_out = Source(0, 0), Source(0, 0)
    files = image_files(images / entry["images"], labels / entry["images"])
    label_files = [
        (labels if (labels / entry[key]).exists() else images) / entry[key]
        if key in entry
        else None
        for key in ("labels", "model_joints")
    ]
    by_people, by_model = (read_labels(file) if file else None for file in label_files)
    listed = json.loads((label_files[0] or label_files[1]).read_bytes())["images"]
    animals = {Path(each["file_name"]).name: each.get("animals", []) for each in listed}
    in_file = {name: [] for name in animals}
    for index, (name, annotation, _) in enumerate(by_people or by_model or []):
        joints = [rows[index][2][:JOINTS] if rows else None for rows in (by_people, by_model)]
        in_file[name].append((annotation, *joints))
    for name, rows in in_file.items():
        if name not in files or not (rows or entry.get("everyone")):
            continue
        image = cv2.imread(str(files[name]), cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
        into, boxes = held_out if is_held_out(name) else source, []
        for annotation, labelled, guess in rows:
            x, y, width, height = annotation["bbox"]
            person = _person(image, np.array([x, y, x + width, y + height], float), labelled, guess)
            known, person.true_box = person.trust > 0, entry.get("true_boxes", False)
            mask_file = (
                images / entry["masks"] / f"{Path(name).stem}.mat" if "masks" in entry else None
            )
            person.mask = _mask(annotation, image.shape, mask_file)
            if person.mask is not None:
                x, y, width, height = cv2.boundingRect(person.mask)
                person.corners = np.array([x, y, x + width, y + height], float)
                person.true_box = True
            elif not person.true_box and known.any():
                flesh = flesh_corners(person.joints, known, stature(person.joints, known))
                person.corners = np.r_[
                    np.minimum(flesh, person.corners)[:2], np.maximum(flesh, person.corners)[2:]
                ]
                person.corners = person.corners.clip(0, image.shape[1::-1] * 2)
            boxes.append(person.corners)
            if not annotation.get("iscrowd") and min(width, height) >= 8 and height >= 24:
                into.people.append(_trim(person, image))
        if entry["scene_share"]:
            crowded = any(annotation.get("iscrowd") for annotation, *_ in rows)
            everyone = entry.get("everyone", False) and not crowded
            into.pictures.append(_picture(image, boxes, everyone, animals[name]))
    return source, held_out


def _sized(corners: np.ndarray) -> np.ndarray:
    return np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])


def _add_model_boxes(picture: Picture, boxes: dict[str, list]) -> None:
    """Where the model boxed someone whom people had labelled, their box is kept."""
    people, animals = (np.reshape(boxes[kind], (-1, 4)) for kind in ("people", "animals"))
    if not picture.everyone:
        new = overlaps(_sized(people), _sized(picture.corners))[0].max(1, initial=0) < 0.45
        picture.corners, picture.everyone = np.vstack([picture.corners, people[new]]), True
    _add_animals(picture, animals)


def _add_animals(picture: Picture, animals: np.ndarray) -> None:
    taken = overlaps(_sized(picture.corners), _sized(animals))[1].max(0, initial=0)
    picture.animals = animals[(taken < 0.35) & (_sized(animals)[:, 2:].max(1, initial=0) > 32)]


def _read_scenes(folders: list[Path]) -> list[Picture]:
    paths = sorted(image_files(*folders).values())
    return [_picture(cv2.imread(str(path)), [], True) for path in paths]


def _cached(file: Path, read: Callable[[], Any]) -> Any:
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.with_suffix(".part").write_bytes(pickle.dumps(read()))
        file.with_suffix(".part").replace(file)
    return pickle.loads(file.read_bytes())


def load(sets: Path, labels: Path, images: Path, run: Path) -> Corpus:
    """Read every set, or the run's cache of an earlier reading."""
    plan, cache = tomllib.loads(sets.read_text(encoding="utf-8")), run / "corpus"
    folders = [images / folder for folder in plan["scenes"]]
    corpus = Corpus({}, _cached(cache / "scenes", partial(_read_scenes, folders)), Source(0, 0))
    for name, entry in plan["sets"].items():
        source, held_out = _cached(cache / f"{name}.set", partial(_read_set, entry, labels, images))
        source.share, source.scene_share = entry["share"], entry["scene_share"]
        source.heads = entry.get("heads", False)
        corpus.sources[name] = source
        corpus.held_out.people += held_out.people
        corpus.held_out.pictures += held_out.pictures
        if (run / f"{name}{MODEL_BOXES}").exists():
            for index, boxes in json.loads((run / f"{name}{MODEL_BOXES}").read_bytes()).items():
                _add_model_boxes(source.pictures[int(index)], boxes)
    corpus.mistakes = np.load(run / MISTAKES) if (run / MISTAKES).exists() else None
    return corpus
