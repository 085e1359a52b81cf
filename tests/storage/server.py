"""A real S3 server on loopback. `make test` installs it."""

import os
import secrets
import socket
import subprocess
import sys
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import botocore.session
from botocore.config import Config

MINIO = Path(sys.prefix) / "minio/bin/minio"


class S3Server:
    def __init__(self, folder, host="127.0.0.1"):
        self.folder = folder
        with socket.create_server((host, 0)) as free:
            self.address = f"{host}:{free.getsockname()[1]}"
        self.endpoint = f"http://{self.address}"
        self.access_key, self.secret_key = "tester", secrets.token_hex(16)
        # All that a command needs, and nothing of the AWS settings of whoever runs the tests.
        self.environment = {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ENDPOINT_URL_S3": self.endpoint,
            "AWS_ACCESS_KEY_ID": self.access_key,
            "AWS_SECRET_ACCESS_KEY": self.secret_key,
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self.client = botocore.session.Session().create_client(
            "s3",
            region_name="us-east-1",
            endpoint_url=self.endpoint,
            aws_access_key_id=self.access_key,
            aws_secret_access_key=self.secret_key,
            config=Config(max_pool_connections=16),
        )

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        """Also after `stop`, at the same address and with the same objects."""
        self.folder.mkdir(parents=True, exist_ok=True)
        self._process = subprocess.Popen(
            [MINIO, "server", "--quiet", "--address", self.address, self.folder / "data"],
            env={
                "HOME": str(self.folder),
                "MINIO_ROOT_USER": self.access_key,
                "MINIO_ROOT_PASSWORD": self.secret_key,
                "MINIO_BROWSER": "off",
                "MINIO_UPDATE": "off",  # Or it would ask its makers for news.
                "MINIO_CI_CD": "on",  # Takes little memory, and a folder on the root disk.
            },
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        deadline = time.monotonic() + 120
        while not self._is_ready():
            assert self._process.poll() is None and time.monotonic() < deadline, "MinIO did not start"
            time.sleep(0.05)

    def stop(self):
        self._process.kill()
        self._process.wait()

    def new_bucket(self):
        """Gives its URL."""
        name = f"test-{secrets.token_hex(6)}"
        self.client.create_bucket(Bucket=name)
        return f"s3://{name}"

    def put(self, url, files):
        bucket, prefix = _split(url)

        def put_one(name):
            content = files[name]
            body = content.encode() if isinstance(content, str) else content
            self.client.put_object(Bucket=bucket, Key=prefix + name, Body=body)

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(put_one, files))

    def keys(self, url):
        bucket, prefix = _split(url)
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        return [each["Key"].removeprefix(prefix) for page in pages for each in page.get("Contents", ())]

    def tree(self, url):
        """Read with none of the product's code."""
        bucket, prefix = _split(url)
        keys = self.keys(url)
        with ThreadPoolExecutor(8) as pool:
            replies = pool.map(
                lambda key: self.client.get_object(Bucket=bucket, Key=prefix + key)["Body"].read(), keys
            )
            return dict(zip(keys, replies, strict=True))

    def _is_ready(self):
        try:
            urllib.request.urlopen(f"{self.endpoint}/minio/health/cluster", timeout=5).close()
        except OSError:
            return False
        return True


def _split(url):
    bucket, _, key = url.removeprefix("s3://").partition("/")
    return bucket, key and f"{key}/"
