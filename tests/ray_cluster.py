"""Two Ray nodes on loopback run two cameras, and one node is lost. Prints the seconds to
recover."""

import os
import tempfile
import time
from pathlib import Path

from posewire import Subscriber
from tools.processes import PATIENCE_S, POSEWIRE, first_where, free_endpoint, started

os.environ |= {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}  # the second keeps Ray to loopback


def main():
    from ray.cluster_utils import Cluster

    small = {"num_cpus": 1, "object_store_memory": 80 * 2**20, "node_ip_address": "127.0.0.1"}
    cluster = Cluster(initialize_head=True, head_node_args=small | {"include_dashboard": False})
    endpoint = free_endpoint()
    try:
        worker = cluster.add_node(**small)
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / "fleet.toml").write_text(
                'run.source = "demo://"\nrun.loop = true\ncapture.fps = 10\n[[cameras]]\n'
                "[[cameras]]\n"
            )
            command = [
                *POSEWIRE,
                "fleet",
                Path(folder) / "fleet.toml",
                "--address",
                cluster.address,
                "--publish",
                endpoint,
            ]
            with started(*command), Subscriber(endpoint, newest_only=False) as subscriber:
                runs = [
                    first_where(
                        subscriber,
                        lambda poses, name=name: poses.camera == name and poses.people,
                        PATIENCE_S,
                    ).run
                    for name in ("cam0", "cam1")
                ]
                lost_s = time.monotonic()
                cluster.remove_node(worker, allow_graceful=False)
                moved = first_where(
                    subscriber, lambda poses: poses.run not in runs and poses.people, PATIENCE_S
                )
                print(f"{time.monotonic() - lost_s:.1f}")
                assert (
                    first_where(subscriber, lambda poses: poses.camera != moved.camera).run in runs
                )
    finally:
        cluster.shutdown()


if __name__ == "__main__":
    main()
