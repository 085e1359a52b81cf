#!/usr/bin/env bash
# A Docker daemon for the tests, on a Debian machine with no registry. Needs root.
# It has a network namespace of its own, so the machine's network and firewall stay untouched.
#
#   daemon.sh start         install what is missing, start it, make the base images
#   daemon.sh env           print the variables that point a shell at it
#   daemon.sh run COMMAND   run a command with those variables, where its published ports are
#   daemon.sh stop          stop it, and remove all that it stored
set -euo pipefail

NAME=scrubgate-test
RUN=/run/$NAME
DATA=/var/lib/$NAME
TOOLS=/opt/$NAME
NETNS=/run/netns/$NAME

variables() {
    cat <<END
export DOCKER_HOST=unix://$RUN/docker.sock
export DOCKER_CONFIG=$TOOLS/client
export DOCKER_BUILDKIT=0
export TESTCONTAINERS_RYUK_DISABLED=true
export SCRUBGATE_TEST_NETNS=$NETNS
export BASE=$NAME/python
export PARSER_BASE=$NAME/libreoffice
export MEDIA_BASE=$NAME/fonts
export RECHECK_BASE=$NAME/tessdata
export CLAMD_BASE=$NAME/clamav
export EGRESS_BASE=$NAME/nftables
export PATH=\$PATH:$TOOLS/bin
END
}

install_tools() {
    local packages=(docker.io iproute2 iptables mmdebstrap nftables)
    if [ "$(dpkg-query -W -f '${db:Status-Status}\n' "${packages[@]}" 2>/dev/null | grep -cx installed)" != ${#packages[@]} ]; then
        apt-get update
        DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "${packages[@]}"
    fi
    if [ ! -x $TOOLS/bin/docker-compose ]; then
        rm -rf $TOOLS
        micromamba create --yes --quiet --prefix $TOOLS --channel conda-forge docker-compose
    fi
    mkdir -p "$DOCKER_CONFIG/cli-plugins"
    ln -sf $TOOLS/bin/docker-compose "$DOCKER_CONFIG/cli-plugins/docker-compose"
}

# After a kill, a pid file may name a stranger's process, so the command line must agree.
is_ours() {
    [ -n "$1" ] && grep -qaF "$RUN/" "/proc/$1/cmdline" 2>/dev/null
}

end_process() {
    local pid
    pid=$(cat "$1" 2>/dev/null) || return 0
    is_ours "$pid" || return 0
    kill "$pid"
    for _ in {1..150}; do is_ours "$pid" && sleep 0.2 || return 0; done
    kill -KILL "$pid"
}

stop() {
    end_process $RUN/docker.pid
    end_process $RUN/exec/containerd/containerd.pid
    # The containers of a killed daemon live on, in its cgroup.
    for group in /sys/fs/cgroup/$NAME /sys/fs/cgroup/*/$NAME; do
        [ -d "$group" ] || continue
        find "$group" -name cgroup.procs -exec cat {} + | xargs -r kill -KILL 2>/dev/null || true
        find "$group" -depth -type d -exec rmdir {} + 2>/dev/null || true
    done
    umount $NETNS 2>/dev/null || true
    rm -rf --one-file-system $NETNS $RUN $DATA
}

start_daemon() {
    mkdir -p $RUN
    echo '{}' >$RUN/daemon.json
    ip netns add $NAME
    ip -netns $NAME link set lo up
    # The tmpfs hides any containerd of the machine's, so that the daemon starts its own.
    setsid --fork nsenter --net=$NETNS unshare --mount --propagation slave \
        sh -c 'mkdir -p /run/containerd && mount -t tmpfs none /run/containerd && exec "$@"' - \
        dockerd --config-file $RUN/daemon.json --host "$DOCKER_HOST" --pidfile $RUN/docker.pid \
        --data-root $DATA --exec-root $RUN/exec --exec-opt native.cgroupdriver=cgroupfs \
        --cgroup-parent /$NAME </dev/null >$RUN/log 2>&1
    for _ in {1..150}; do docker version >/dev/null 2>&1 && return || sleep 0.2; done
    tail -n 30 $RUN/log >&2
    return 1
}

# No image can be pulled and a build has no network, so a base comes with its Debian packages.
make_base() {
    docker image inspect "$1" >/dev/null 2>&1 && return
    echo "Making $1"
    mmdebstrap --quiet --variant=essential --include="$2" \
        --dpkgopt='path-exclude=/usr/share/'{doc,info,locale,man}'/*' \
        --dpkgopt='path-include=/usr/share/doc/*/copyright' \
        --customize-hook='rm -f "$1"/etc/apt/sources.list "$1"/etc/hostname "$1"/etc/resolv.conf' \
        bookworm "$DATA/${1##*/}.tar"
    docker import "$DATA/${1##*/}.tar" "$1" >/dev/null
    rm "$DATA/${1##*/}.tar"
}

start() {
    install_tools
    if ! { is_ours "$(cat $RUN/docker.pid 2>/dev/null)" && docker version >/dev/null 2>&1; }; then
        stop
        start_daemon
    fi
    make_base "$BASE" libseccomp2,libstdc++6,python3
    make_base "$PARSER_BASE" \
        libseccomp2,libstdc++6,python3,fonts-liberation2,libreoffice-calc,libreoffice-impress,libreoffice-writer,pst-utils
    make_base "$MEDIA_BASE" libseccomp2,libstdc++6,python3,fonts-liberation2
    make_base "$RECHECK_BASE" libseccomp2,libstdc++6,python3,tesseract-ocr-eng
    make_base "$CLAMD_BASE" libseccomp2,libstdc++6,python3,ca-certificates,clamav-daemon,clamav-freshclam
    make_base "$EGRESS_BASE" nftables
}

eval "$(variables)"
[ "${1:-}" = env ] || [ "$(id -u)" = 0 ] || { echo "The test daemon needs root." >&2; exit 1; }
case "${1:-}" in
    start) start ;;
    env) variables ;;
    run) shift && exec nsenter --net=$NETNS "$@" ;;
    stop) stop ;;
    *) sed -n '2,8s/^# \?//p' "$0" >&2 && exit 2 ;;
esac
