"""LibreOffice's own command, which makes the tests' documents and opens the product's."""

import subprocess

# Or a new profile starts with a test of the graphics.
_USED_BEFORE = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Setup/Product">
<prop oor:name="ooSetupLastVersion" oor:op="fuse"><value>999.0</value></prop>
</item></oor:items>"""


def convert(home, target, folder, *files):
    """Paths may be relative to `home`, where the profile is kept."""
    if not (settings := home / "office/user/registrymodifications.xcu").exists():
        settings.parent.mkdir(parents=True)
        settings.write_text(_USED_BEFORE)
    profile = f"-env:UserInstallation={(home / 'office').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", target, "--outdir", folder, *files]
    subprocess.run(command, cwd=home, check=True, capture_output=True, timeout=300)
