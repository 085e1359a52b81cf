#!/bin/sh
# clamd refuses to start without signatures, and a new site has none until the first download.
set -eu

SOCKET=/run/scrubgate/clamd/socket

has_signatures() {
    ls /var/lib/clamav | grep -Eq '\.(c[lv]d|[hlmn]db|[hm]sb|yara?)$'
}

case $1 in
    has-signatures) has_signatures ;;
    ready) [ -S $SOCKET ] || ! has_signatures ;; # It binds once it has loaded them.
    serve)
        rm -f $SOCKET
        has_signatures || echo 'Waiting for signatures.'
        until has_signatures; do sleep 2; done
        exec clamd
        ;;
    *) exec "$@" ;;
esac
