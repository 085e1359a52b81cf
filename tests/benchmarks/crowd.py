"""Many clients send jobs to one real gateway at once, while its own memory is followed.

python -m tests.benchmarks.crowd [JOBS [CLIENTS]]
"""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from scrubgate.client import JOB_STATE_SUCCEEDED, Source
from tests.gateway.serving import RULES_CLAIM, STAFF, Gateway, refusal
from tests.jobs.running import User


def flood(client, source):
    uploaded = Source(upload_id=client.upload(source).id)
    for _ in range(2000):
        client.scrub(uploaded, RULES_CLAIM)


def main(jobs=200, clients=20):
    with tempfile.TemporaryDirectory() as folder:
        operator = User(Path(folder), SCRUBGATE_CLAMD="off")
        gateway, names = Gateway(operator), [f"client-{number}" for number in range(clients)]
        assert operator.run("certs", gateway.certs, *(f"--client={name}" for name in names)).status == 0
        source = operator.write({"staff.csv": STAFF, "noise.bin": bytes(range(256))})
        server, memory = psutil.Process(gateway.start("--concurrency", "2").process.pid), []

        def send(name):
            with gateway.client(name) as client:
                uploaded = Source(upload_id=client.upload(source).id)
                for job in [client.scrub(uploaded, RULES_CLAIM) for _ in range(jobs // clients)]:
                    job = client.wait(job.id)
                    assert job.state == JOB_STATE_SUCCEEDED, job.error
                    assert (job.finish.shipped.files, sum(job.finish.held_files.values())) == (1, 1)
                    client.download(job.id, operator.home / job.id)
                    memory.append(server.memory_info().rss >> 20)

        started = time.monotonic()
        try:
            with ThreadPoolExecutor(clients) as pool:
                list(pool.map(send, names))
            print(f"{len(memory)} jobs of {clients} clients finished in {time.monotonic() - started:.0f} s")
            print("The gateway's MiB, by tenths:", *memory[:: max(1, len(memory) // 10)], memory[-1])
            with gateway.client(names[0]) as client:
                print(refusal(flood, client, source))
            print("With that queue:", server.memory_info().rss >> 20, "MiB")
        finally:
            gateway.kill()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
