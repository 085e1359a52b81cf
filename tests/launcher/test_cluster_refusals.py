"""What a command says when it cannot get as far as a cluster."""

import socket

import pytest

from tests.jobs.running import RULES

KUBECONFIG = """\
clusters: [{name: c, cluster: {server: "https://127.0.0.1:PORT"}}]
users: [{name: u, user: {token: not-for-any-message}}]
contexts: [{name: x, context: {cluster: c, user: u}}]
current-context: x
"""


@pytest.mark.parametrize(
    ("kubeconfig", "cause"),
    [
        ("", "no usable kubeconfig"),
        (KUBECONFIG.replace("}}]", "}]"), "no usable kubeconfig"),
        (KUBECONFIG.replace("current-context: x", "current-context: y"), "no usable kubeconfig"),
        (KUBECONFIG, "API does not answer"),
        ("\ufeff" + KUBECONFIG.replace("\n", "\r\n"), "API does not answer"),
    ],
)
def test_without_a_cluster_the_cause_is_named_and_nothing_is_written(new_user, kubeconfig, cause):
    user = new_user(KUBECONFIG="kubeconfig", NO_PROXY="127.0.0.1", no_proxy="127.0.0.1")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        user.write({"kubeconfig": kubeconfig.replace("PORT", str(unheard.getsockname()[1]))}, ".")
        run = user.run("scrub", user.write({"a.txt": "a"}), "out", *RULES, "--launcher", "kubernetes")
    assert cause in run.error
    assert "not-for-any-message" not in run.stderr
    assert not (user.home / "out").exists()
    assert not user.config.exists()


def test_a_gateway_in_a_cluster_needs_a_bucket_for_its_vault(user):
    assert user.run("certs", "keys").status == 0
    keys = ("--tls=keys/gateway", "--storage-key=keys/storage.key", "--launcher-tls=keys/gateway")
    flags = ("--launcher=kubernetes", "--launcher-address=127.0.0.1:1", "--store=store", "--vault=folder")
    assert "vault.url" in user.run("serve", *keys, *flags).error
