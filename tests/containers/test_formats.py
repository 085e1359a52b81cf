"""Every document, archive and data format under the containers' limits, mounts and seccomp allowlist."""

from scrubgate import file_formats, rpc
from scrubgate.launcher.process import launched
from scrubgate.v1.common_pb2 import FileHeader
from scrubgate.v1.parser_pb2 import PlantRequest
from scrubgate.v1.parser_pb2_grpc import ParserServiceStub
from tests.jobs.running import RULES
from tests.parser import packing
from tests.recheck.checking import readings

VALUES = {
    "name": "Ilse Varnhagen",
    "email": "ilse.varnhagen@northfork.example",
    "phone": "(415) 555-0132",
    "ssn": "536-90-4399",
    "iban": "GB82WEST12345698765432",
}
# A repository is a folder, which git itself makes below.
FORMATS = [name for name in file_formats.PLANTED if name != "git"]


def samples():
    with launched({"parser": []}) as homes, rpc.connect(homes / "parser") as channel:
        for name in FORMATS:
            request = PlantRequest(header=FileHeader(time_limit_seconds=600), format=name, values=VALUES)
            yield name, b"".join(reply.chunk for reply in ParserServiceStub(channel).Plant(iter([request])))


def test_each_format_ships_clean(docker_client, user):
    source = user.write({f"{number}/file.{name}": data for number, (name, data) in enumerate(samples())})
    packing.commit(source / "code", "Start", {"a.txt": f"Write to {VALUES['email']}.\n"})
    job = user.scrub(source, *RULES, "--launcher", "docker")
    assert job.holds == {}
    for number, name in enumerate(FORMATS):
        [(path, data)] = [each for each in job.files.items() if each[0].startswith(f"{number}/")]
        assert path.endswith(file_formats.CONVERTED.get(name, name))
        text = "\n".join(reading.text for reading in readings(data, path))
        assert "user_" in text and VALUES["email"] not in text and VALUES["ssn"] not in text, name
    history = packing.every_object(job.clean / "code")
    assert "user_" in history and VALUES["email"] not in history
