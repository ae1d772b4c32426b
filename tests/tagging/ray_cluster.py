"""Run `tag --ray` on a private Ray instance. Run as: ray_cluster.py MODEL FOLDER"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

model, folder = sys.argv[1], Path(sys.argv[2])

# Ray must address no other host. Without its cluster mode it takes loopback as the node's
# address. Even with usage statistics off, it asks cloud metadata services where it runs,
# unless the home folder holds a cluster's config.
(folder / "ray_bootstrap_config.yaml").write_text("{}")
os.environ |= {
    "HOME": str(folder),
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
}


def run(address):
    command = [sys.executable, "-m", "spacy_da", "tag", model, folder / "shards", "--skip-bad"]
    command += ["--ray", address]
    with subprocess.Popen([*command, "-o", f"{folder}/ray/"]) as tagging:
        killed = None
        while killed is None and tagging.poll() is None:
            for draft in folder.glob("ray/.1.jsonl.*.part"):  # named after the process that writes
                os.kill(killed := int(draft.name.split(".")[-2]), 9)
            time.sleep(0.005)
    streamed = subprocess.run([*command, "--processes", "1"], capture_output=True, text=True)
    (folder / "streamed.jsonl").write_text(streamed.stdout)
    outcome = {"killed": killed, "statuses": [tagging.returncode, streamed.returncode]}
    (folder / "outcome.json").write_text(json.dumps({**outcome, "stderr": streamed.stderr}))


def main():
    import ray

    with tempfile.TemporaryDirectory() as scratch:  # short, for the sake of socket paths
        cluster = ray.init(
            "local",
            num_cpus=2,
            object_store_memory=200 << 20,
            include_dashboard=False,
            _node_ip_address="127.0.0.1",
            _temp_dir=scratch,
        )
        try:
            address = cluster.address_info["gcs_address"]
            assert address.startswith("127.0.0.1:")
            run(address)
        finally:
            ray.shutdown()


main()
