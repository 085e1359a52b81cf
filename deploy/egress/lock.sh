#!/bin/sh
# lock.sh ADDRESS:PORT...
# Locks this network namespace to TCP connections to those IPv4 pairs. Needs NET_ADMIN.
# nft applies all of the rules or none, so status 0 means that the lock is set.
set -eu

[ $# -gt 0 ] || { echo 'usage: lock.sh ADDRESS:PORT...' >&2; exit 2; }
pins=
for pin; do
    case $pin in
        *[!0-9.:]* | *:*:* | *:*.*) ;;
        *.*.*.*:?*) pins="$pins${pin%:*} . ${pin#*:}, "; continue ;;
    esac
    echo 'A pin is an IPv4 address, a colon and a port.' >&2
    exit 2
done

exec nft --file - <<END
table inet scrubgate {
    set pins {
        type ipv4_addr . inet_service
        elements = { $pins }
    }
    # No rule for loopback: Docker's resolver listens there, and would carry a query to the outside.
    # No rule for UDP or IPv6 either, and this family of table covers both.
    chain output {
        type filter hook output priority filter; policy drop;
        ip daddr . tcp dport @pins accept
    }
    chain input {
        type filter hook input priority filter; policy drop;
        ct state established,related accept
    }
    chain forward {
        type filter hook forward priority filter; policy drop;
    }
}
END
