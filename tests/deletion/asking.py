import json
import subprocess
import sys


def typing(user, text, *arguments):
    """Runs a command with this on its standard input."""
    return subprocess.run(
        [sys.executable, "-m", "scrubgate", *map(str, arguments)],
        cwd=user.home,
        env=user.environment,
        input=text,
        capture_output=True,
        text=True,
        check=False,
    )


def looked_up(user, text, *flags, deal="deal"):
    run = typing(user, text, "lookup", "--deal", deal, "--json", *flags)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)
