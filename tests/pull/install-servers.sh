#!/bin/sh
# Installs the servers that these tests start for themselves, without starting or enabling their services.
# Needs root. One that is already installed is left as it is.
set -eu

command -v apt-get >/dev/null || { echo "Install these yourself: $*"; exit; }
PATH=$PATH:/usr/sbin:/sbin  # dpkg needs them, and su leaves them out.
policy=/usr/sbin/policy-rc.d
own_policy=
new_services=
for package in "$@"; do
    service=${package%-imapd}
    [ -e "/etc/init.d/$service" ] || new_services="$new_services $service"
done

# Also after a failure, since the next run would take these services for the machine's own.
finish() {
    [ -z "$own_policy" ] || rm -f $policy
    for service in $new_services; do
        [ -e "/etc/init.d/$service" ] || continue  # MariaDB's core packages have none.
        update-rc.d "$service" disable
        [ -n "$own_policy" ] || service "$service" stop  # The machine's policy may have let it start.
    done
}
trap finish EXIT
trap 'exit 1' HUP INT TERM  # dash runs no EXIT trap when a signal ends it.

if [ ! -e $policy ]; then
    own_policy=yes
    printf '#!/bin/sh\nexit 101\n' >$policy
    chmod +x $policy
fi
apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends --no-upgrade "$@"
