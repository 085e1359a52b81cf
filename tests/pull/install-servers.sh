#!/bin/sh
# Installs the servers that these tests start for themselves, without starting or enabling their services.
# Needs root. One that is already installed is left as it is.
set -eu

command -v apt-get >/dev/null || { echo "Install these yourself: $*"; exit; }
policy=/usr/sbin/policy-rc.d
if [ ! -e $policy ]; then
    trap 'rm -f $policy' EXIT
    printf '#!/bin/sh\nexit 101\n' >$policy
    chmod +x $policy
fi
apt-get update
for package in "$@"; do
    service=${package%-imapd}
    if [ -e "/etc/init.d/$service" ]; then was_there=true; else was_there=false; fi
    DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends --no-upgrade "$package"
    if [ -e "/etc/init.d/$service" ] && ! $was_there; then
        update-rc.d "$service" disable
    fi
done
