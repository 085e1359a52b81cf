"""Whole jobs in a real cluster, and what becomes of them when its parts fail."""

import shutil
import signal

from scrubgate import storage
from scrubgate.steps.sharing import shared_out
from tests.jobs.running import COMPANY, RULES, Output, readable
from tests.kubernetes.installing import MARKER, eventually, kubectl, leftovers, listed, working_pod

FILLER = "The pallets left the yard on time, and the driver signed for them. "
COUNTS = ("source", "shipped", "held", "holds", "removed")
NOTE = {"note.txt": "Write to ilse.varnhagen@northfork.example."}


def verified(operator, installation, out="out"):
    return operator.run("verify", out, "--public-key", installation.public_key).status == 0


def test_three_shards_with_a_deleted_pod_give_what_one_local_process_gives(installation, operator):
    source = shutil.copytree(COMPANY, operator.home / "source")
    operator.write(
        {
            "first.csv": "name,note\nMarisol Ketterby,x\n" + f",{FILLER}\n" * 2400,
            "second.txt": f"{FILLER}\n" * 2300,
            "third.txt": f"{FILLER}\n" * 2200 + "ask marisol ketterby about it\n",
        }
    )
    shares = shared_out(list(storage.place_at(source).entries()), 3, cut=None)
    assert [share[0].entry.path for share in shares] == ["first.csv", "second.txt", "third.txt"]
    shutil.copytree(operator.pinned_deal(), operator.home / "twin")

    flags = (*RULES, "--json", "--deal")
    submitted = operator.start("submit", source, "out", *flags, "deal", "--shards", "3")
    pod = eventually(lambda: working_pod("rewrite", 2))
    assert [job["spec"]["completions"] for job in listed("jobs")] == [3]
    [policy] = listed("networkpolicies")
    assert [rule["to"] for rule in policy["spec"]["egress"]] == [
        [{"ipBlock": {"cidr": installation.s3.address.split(":")[0] + "/32"}}]
    ]
    kubectl("delete", "pod", pod["metadata"]["name"])
    again = eventually(lambda: working_pod("rewrite", 2))
    assert again["metadata"]["ownerReferences"] == pod["metadata"]["ownerReferences"]
    assert again["metadata"]["uid"] != pod["metadata"]["uid"]
    assert submitted.finish().status == 0, submitted.stderr

    sharded = Output(operator, source, "out", submitted)
    local = operator.scrub(source, *flags, "twin", out="local")
    assert sharded.files == local.files
    assert [submitted.json[key] for key in COUNTS] == [local.run.json[key] for key in COUNTS]
    assert sharded.report["provenance"]["launcher"] == "kubernetes"
    assert verified(operator, installation)
    assert "ketterby" not in readable(sharded.files).lower()
    # The third shard could not have known the name by itself.
    alone = operator.scrub(source / "third.txt", *RULES, "--ephemeral", out="alone")
    assert "marisol ketterby" in alone.text("third.txt")


def test_an_operator_scrubs_bucket_to_bucket_with_models_and_a_scanner(installation, operator, upgrade):
    upgrade("clamd.enabled=true")
    bucket = installation.s3.new_bucket()
    files = {"note.txt": "Yesterday Corwin Blakeslee drove to the yard.", "bad.txt": MARKER}
    installation.s3.put(f"{bucket}/in", files)
    run = operator.start("scrub", f"{bucket}/in", f"{bucket}/out", "--launcher=kubernetes", "--json")
    pod = eventually(lambda: working_pod("whole", 0) or run.process.poll() is not None)
    assert pod is not True, run.finish().stderr
    filters = kubectl(
        "exec", pod["metadata"]["name"], "--container=clamd", "--",
        "sh", "-c", "cat /proc/[0-9]*/status 2>/dev/null | grep -E '^(Name|Seccomp_filters):'",
    ).split()  # fmt: skip
    by_name = dict(zip(filters[1::4], map(int, filters[3::4]), strict=True))
    assert by_name["clamd"] > by_name["sh"]  # Which has only the runtime's.
    assert run.finish().status == 0, run.stderr

    assert run.json["holds"]["files"] == {"malware": 1}
    assert installation.s3.tree(f"{bucket}/out/clean")["note.txt"].startswith(b"Yesterday [NAME_")
    assert verified(operator, installation, f"{bucket}/out")
    assert not (operator.config / "signing.key").exists()


def test_a_service_that_dies_fails_its_pod_and_the_shard_starts_afresh(installation, operator):
    run = operator.start("scrub", operator.write(NOTE), "out", *RULES, "--launcher=kubernetes")
    name = eventually(lambda: working_pod("whole", 0))["metadata"]["name"]
    kill = "kill -KILL $(cat /proc/1/task/1/children)"
    kubectl("exec", name, "--container=detector", "--", "sh", "-c", kill, check=False)
    eventually(lambda: kubectl("get", "pod", name, "--output=jsonpath={.status.phase}") == "Failed")
    assert kubectl("logs", name, "--all-containers") == ""
    assert run.finish().status == 0, run.stderr
    assert "varnhagen" not in (operator.home / "out/clean/note.txt").read_text()
    assert verified(operator, installation)


def test_a_failure_that_would_happen_again_is_not_retried(installation, operator):
    run = operator.start("scrub", operator.write(NOTE), "out", *RULES, "--launcher=kubernetes")
    eventually(lambda: listed("jobs"))
    storage_keys = installation.s3.keys(f"{installation.vault}/jobs")
    for key in storage_keys:  # The work order, before the pod can read it.
        installation.s3.client.delete_object(
            Bucket=installation.vault.removeprefix("s3://"), Key=f"jobs/{key}"
        )
    pods = set()
    while run.process.poll() is None:
        pods |= {pod["metadata"]["name"] for pod in listed("pods")}
    assert (run.finish().status, len(pods)) == (1, 1)
    assert "work order is not in the vault" in run.error
    assert not (operator.home / "out").exists()


def test_a_missing_image_or_model_is_named_at_once(operator, upgrade):
    source = operator.write(NOTE)
    upgrade("models.volume=null")
    assert "models fetch" in operator.run("scrub", source, "out", "--launcher=kubernetes").error
    upgrade("images.digests.parser=sha256:" + "0" * 64)
    assert (
        "lacks the image scrubgate/parser"
        in operator.run("scrub", source, "out", *RULES, "--launcher=kubernetes").error
    )


def test_stopping_the_command_deletes_its_job(operator):
    run = operator.start("scrub", operator.write(NOTE), "out", *RULES, "--launcher=kubernetes")
    eventually(lambda: len(leftovers()) == 4)
    run.process.send_signal(signal.SIGINT)
    assert run.finish().status == 130
    assert not listed("jobs")


def test_a_step_that_no_node_can_take_fails_with_the_schedulers_reason(operator, upgrade):
    upgrade("jobs.startSeconds=10", "jobs.nodeSelector.pool=absent")
    run = operator.run("scrub", operator.write(NOTE), "out", *RULES, "--launcher=kubernetes")
    assert "No pod of the job ran for 10 seconds" in run.error
    assert "selector" in run.error


def test_the_gateways_job_outlasts_a_killed_launcher(installation, operator):
    submitted = operator.start("submit", operator.write(NOTE), "out", *RULES)
    [first] = eventually(lambda: listed("jobs"))
    [launcher] = listed("pods", "app.kubernetes.io/component=launcher")
    kubectl("delete", "pod", launcher["metadata"]["name"], "--grace-period=0", "--force")
    eventually(lambda: [job for job in listed("jobs") if job["metadata"]["uid"] != first["metadata"]["uid"]])
    assert len(listed("jobs")) == 1
    assert submitted.finish().status == 0, submitted.stderr
    assert verified(operator, installation)


def test_a_dry_run_shows_what_would_go(operator):
    run = operator.run("scrub", operator.write(NOTE), *RULES, "--dry-run", "--launcher=kubernetes")
    assert run.status == 0, run.stderr
    assert "varnhagen" in run.stdout
