"""A node that writes one output, so that a slow disk or reader delays no poses."""

import os
import sys

from posewire.errors import PosewireError
from posewire.outputs import output_kind
from posewire_nodes.node import Node
from posewire_nodes.published import Published


def serve(node: Node) -> None:
    target = node.plan.outputs[node.name]
    try:
        output = output_kind(target)(target, force=node.plan.force)
        published = Published(node, pixels=output.wants_pixels)
        try:
            for message, image in filter(None, published):
                output.fps = 1 / published.period_s
                output.write(message, image)
        finally:
            output.close()
    except BrokenPipeError:  # the reader has had enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        raise PosewireError(
            f"cannot write {target}: {(error.strerror or str(error)).lower()}"
        ) from None
