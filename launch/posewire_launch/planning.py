"""Turns each camera's settings into a plan for its nodes, refusing what could not work."""

import os
from pathlib import Path

from msgspec.structs import replace

from posewire.association.stage import AssociationStage
from posewire.core.errors import SettingsError
from posewire.foreground.stage import ForegroundStage
from posewire.networks.session import check_provider
from posewire.outputs import output_kind
from posewire.runtime.bus import addresses
from posewire.runtime.bus.topics import NODES, STAGES
from posewire.runtime.publisher import new_run
from posewire.settings import Settings
from posewire.sources import Source, open_source
from posewire.sources.senders import ImageZmq
from posewire_launch.launchfile import Launch
from posewire_nodes.plan import Plan
from posewire_nodes.window import has_display

BROWSER = "browser"


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def settings_of(camera: Launch) -> Settings:
    """What the stages need, with the 3D body if an output does."""
    settings = Settings(*(getattr(camera, name) for name in Settings.__struct_fields__))
    if any(output_kind(target).needs_3d for target in camera.run.out):
        return replace(settings, condensation=replace(settings.condensation, body_3d=True))
    return settings


def _source(camera: Launch, endpoints: dict[str, str]) -> Source:
    if not (name := str(camera.run.source)):
        raise SettingsError("give a SOURCE: a camera index, video, image, folder, URL or bag")
    if name != BROWSER:
        return open_source(name, camera.capture, camera.ground)
    source = ImageZmq(f"imagezmq+sub://{endpoints['uploads']}", camera.capture)
    source.mirrored = True
    return source


def _check_bus(camera: Launch, nodes: tuple[str, ...] | None) -> None:
    bus = camera.bus
    if nodes is None and bus.hosts:
        raise SettingsError("bus.hosts is for nodes started with `posewire node`")
    if nodes and not (
        bus.keys or bus.trusted or all(map(addresses.is_loopback, bus.hosts.values()))
    ):
        raise SettingsError(
            "frames would leave this host in the clear: "
            "set bus.keys (see `posewire keys`), or bus.trusted=true"
        )


def plan_camera(
    camera: Launch,
    targets: list[str],
    index: int,
    count: int,
    folder: Path,
    nodes: tuple[str, ...] | None,
) -> Plan:
    """`nodes` are those to run here, when the rest are started elsewhere."""
    _check_bus(camera, nodes)
    run, here = camera.run, nodes or NODES
    settings = settings_of(camera)
    endpoints = addresses.endpoints(folder, index, camera.bus if nodes else None)
    source = _source(camera, endpoints) if "capture" in here else None
    live = run.live or source is None or source.live
    if settings.association.method == "flow" and (live or run.loop or nodes):
        raise SettingsError(
            "association.method=flow needs a whole file, played once: no camera, --live, "
            "--loop or separate nodes"
        )
    if run.budget_ms and not live:
        raise SettingsError(
            "--budget-ms is for live sources; add --live to play this file as a camera"
        )
    if "foreground" in here:  # these read the user's files
        ForegroundStage(settings.on_the_cpu)
        check_provider(settings.foreground.provider)
    if "articulation" in here:
        check_provider(settings.articulation.provider)
    if "association" in here:
        AssociationStage(settings, print)
    if run.out and "condensation" not in here:
        raise SettingsError("--out goes with the condensation node")
    outputs = {f"output{number}": target for number, target in enumerate(targets, 1)}
    listeners = {
        "frames": {name for name, target in outputs.items() if output_kind(target).wants_pixels}
    }
    if "condensation" in here and (run.web or run.source == BROWSER):
        outputs["web"] = str(run.web_port + index)
    elif "condensation" in here and not run.headless and has_display():
        outputs["window"] = ""
    listeners["frames"] |= outputs.keys() & {"web", "window"}
    listeners["poses"] = {"launcher", *outputs}
    if "web" in outputs:
        listeners |= {topic: {"web"} for topic in ("proposals", "tracks", "feedback")}
    if not live or nodes:  # capture, which may be elsewhere, keeps a file in step by it
        listeners.setdefault("feedback", set()).add("capture")
    share = cores() / count if count > 1 else float("inf")
    together = run.stages == "together" or (
        run.stages == "auto" and not nodes and (share <= 1 or not live)
    )
    return Plan(
        settings,
        new_run(),
        folder,
        endpoints,
        source,
        live,
        run.loop,
        run.seconds,
        run.budget_ms,
        cores=share,
        together=tuple(stages_among(nodes)) if together else (),
        force=run.force,
        outputs=outputs,
        listeners=listeners,
        keys=camera.bus.keys if nodes else "",
        between_hosts=bool(nodes) and camera.bus.spans_hosts,
        browser_camera=run.source == BROWSER,
    )


def stages_among(nodes: tuple[str, ...] | None) -> list[str]:
    return [stage for stage in STAGES if nodes is None or stage in nodes]
