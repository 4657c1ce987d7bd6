"""A node that writes one output, so that a slow disk or reader delays no poses."""

from contextlib import closing

from posewire.core.errors import PosewireError
from posewire.core.stdout import quiet_if_pipe_closes
from posewire.outputs import output_kind
from posewire_nodes.node import Node
from posewire_nodes.published import Published


def serve(node: Node) -> None:
    target = node.plan.outputs[node.name]
    try:
        output = output_kind(target)(target, force=node.plan.force)
        published = Published(node, pixels=output.wants_pixels)
        output.fps = 1 / published.period_s
        output.sound = node.plan.source.sound if node.plan.source else None
        with quiet_if_pipe_closes(node.stop), closing(output):
            for message, image in filter(None, published):
                output.fps, output.steady_ns = 1 / published.period_s, published.steady_ns
                output.write(message, image)
    except OSError as error:
        raise PosewireError(
            f"cannot write {target}: {(error.strerror or str(error)).lower()}"
        ) from None
