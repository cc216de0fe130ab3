"""A real S3 server on loopback: SeaweedFS, with keys that it checks."""

import json
import os
import secrets
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.agentweb.operations.support import tool
from tests.support.server import eventually

BUCKET = "phones"
_PARTS = ("master", "volume", "filer", "s3")


@dataclass
class S3:
    env: dict
    client: Any
    process: subprocess.Popen

    def objects(self):
        return {entry["Key"] for entry in self.client.list_objects_v2(Bucket=BUCKET).get("Contents", ())}


def _port_options():
    with ExitStack() as held:
        names = [f"-{part}.port{kind}" for part in _PARTS for kind in ("", ".grpc")]
        return {
            name: held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for name in names
        }


@contextmanager
def s3_server(folder):
    import boto3
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    key, secret, ports = secrets.token_hex(8), secrets.token_hex(16), _port_options()
    identity = {
        "name": "tests",
        "credentials": [{"accessKey": key, "secretKey": secret}],
        "actions": ["Admin"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    endpoint = f"http://127.0.0.1:{ports['-s3.port']}"
    words = [tool("weed"), "server", "-s3", "-dir=.", "-s3.config=s3.json", "-master.telemetry=false"]
    words += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0"]
    words += ["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock", "-volume.minFreeSpace=10MiB"]
    words += ["-master.volumeSizeLimitMB=64", "-volume.max=32", "-master.electionTimeout=1s"]
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(
            [*words, *(f"{name}={port}" for name, port in ports.items())],
            cwd=folder,
            env={"HOME": str(folder), "TMPDIR": str(folder)},
            stdout=log,
            stderr=log,
        )
    config = Config(retries={"total_max_attempts": 1}, proxies={})
    client = boto3.Session(key, secret, region_name="us-east-1").client(
        "s3", endpoint_url=endpoint, config=config
    )

    def takes_objects():
        assert process.poll() is None, (folder / "log").read_text()
        try:
            socket.create_connection(("127.0.0.1", ports["-s3.port"])).close()
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket=BUCKET)
            return client.put_object(Bucket=BUCKET, Key="somebody-elses", Body=b"x")
        except (OSError, BotoCoreError, ClientError):
            return False

    env = {
        "AGENTWEB_S3_BUCKET": f"{BUCKET}/agentweb",
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ENDPOINT_URL_S3": endpoint,
        "AWS_ACCESS_KEY_ID": key,
        "AWS_SECRET_ACCESS_KEY": secret,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": "127.0.0.1",
    }
    try:
        eventually(takes_objects, timeout_s=90)
        yield S3(env, client, process)
    finally:
        process.kill()
        process.wait()
        # It ignores TMPDIR for these.
        for part in _PARTS:
            Path(f"/tmp/seaweedfs-{part}-grpc-{ports[f'-{part}.port.grpc']}.sock").unlink(missing_ok=True)
