#!/bin/sh
# Turns BASE, any Debian 12 with Python 3.11, into the layer that every Python service shares.
set -eu

python3 -c 'import sys; sys.exit(sys.version_info[:2] != (3, 11) and "BASE must have Python 3.11.")'
sh "$(dirname "$0")/prepare-debian.sh" libseccomp2 libstdc++6

stdlib=$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')
rm -rf "$stdlib/ensurepip" "$stdlib"/site-packages/* /usr/local/bin/pip* /usr/local/bin/wheel
# The official image ships no bytecode, and a read-only root would compile it at every start.
python3 -m compileall -q -x '/(test|tests|lib2to3)/' "$stdlib"
python3 -m venv --without-pip /opt/scrubgate
