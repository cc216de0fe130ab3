"""An S3 bucket, through one client for all threads. The endpoint and the keys are AWS's own variables."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import boto3
from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from agentweb.core.errors import CommandError
from agentweb.operations.codes import OperationsCode
from traces.store import files

_CONFIG = Config(
    connect_timeout=3,
    read_timeout=15,
    retries={"mode": "standard", "total_max_attempts": 2},
    max_pool_connections=32,
    # Many servers that speak S3 refuse the checksums that AWS's clients add by default.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)


class _LeftOpen:
    """Keeps the caller's file open, which boto3 would close after sending it."""

    def __init__(self, file: IO[bytes]) -> None:
        self.read, self.seek, self.tell = file.read, file.seek, file.tell

    def close(self) -> None:
        pass


class Bucket:
    def __init__(self, path: str) -> None:
        """`path` is the bucket's name, with an optional `/folder`."""
        self._name, _, folder = path.partition("/")
        self._prefix = folder and f"{folder}/"
        with self._explaining():
            self._client = boto3.Session().client("s3", config=_CONFIG)

    def put(self, name: str, content: IO[bytes]) -> None:
        with self._explaining():
            # Should the bucket be public by mistake, a browser still runs nothing from it.
            as_download = {"ContentType": "application/octet-stream"}
            self._client.upload_fileobj(_LeftOpen(content), self._name, self._prefix + name, as_download)

    def read(self, name: str, position: int, length: int) -> bytes:
        with self._explaining():
            wanted = f"bytes={position}-{position + length - 1}"
            try:
                found = self._client.get_object(Bucket=self._name, Key=self._prefix + name, Range=wanted)
            except ClientError as fault:
                # The second means that the object is shorter than it was.
                if fault.response["Error"].get("Code") in ("NoSuchKey", "InvalidRange"):
                    raise files.lost(name.rpartition("/")[2]) from None
                raise
            return bytes(found["Body"].read())

    def delete(self, name: str) -> None:
        with self._explaining():
            self._client.delete_object(Bucket=self._name, Key=self._prefix + name)

    def check(self) -> None:
        with self._explaining():
            self._client.head_bucket(Bucket=self._name)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (Boto3Error, BotoCoreError, ClientError, ValueError) as fault:
            cause = fault.response["Error"].get("Code") if isinstance(fault, ClientError) else None
            raise CommandError(
                OperationsCode.BUCKET_UNAVAILABLE,
                f"The S3 bucket {self._name!r} cannot be used ({cause or type(fault).__name__}).",
                "Check that it exists, and AWS_ENDPOINT_URL and the keys in AWS_ACCESS_KEY_ID and the like.",
            ) from fault
