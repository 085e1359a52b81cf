#!/bin/sh
# Installs the named packages, unless BASE has them: a build with no network needs a BASE that does.
set -eu

if ! dpkg --status "$@" >/dev/null 2>&1; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "$@"
    rm -rf /var/lib/apt/lists/*
fi
# No service changes its user.
find / -xdev -type f -perm /6000 -exec chmod ug-s {} +
