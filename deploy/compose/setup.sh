#!/usr/bin/env bash
# usage: setup.sh MODEL_FOLDER [SIGNATURE_FOLDER]
# Makes the keys/ and .env that compose.yaml needs. It needs only Docker and the images, and may be run
# again: keys and your own settings are kept. Without SIGNATURE_FOLDER, ClamAV's signatures are downloaded.
set -euo pipefail

fail() {
    echo "$1" >&2
    exit "${2:-1}"
}

remove_setting() {
    sed -i "/^$1=/d" .env
}

write_setting() {
    remove_setting "$1"
    echo "$1='$2'" >>.env
}

write_settings() {
    local address=${DOCKER_HOST:-$(docker context inspect --format '{{.Endpoints.docker.Host}}')}
    local socket=${address#unix://}
    [ -S "$socket" ] || fail "The stack needs a Docker daemon on this machine, and none is at $address."
    touch .env
    sed -i '$a\' .env # An editor may have left the last line open.
    write_setting SCRUBGATE_DOCKER_SOCKET "$socket"
    write_setting SCRUBGATE_DOCKER_GROUP "$(stat --dereference --format=%g "$socket")"
    write_setting SCRUBGATE_MODEL_FOLDER "$models"
    [ -z "${SCRUBGATE_IMAGE_PREFIX:-}" ] || write_setting SCRUBGATE_IMAGE_PREFIX "$SCRUBGATE_IMAGE_PREFIX"
}

make_keys() {
    local image command
    image=$(docker compose config --images | grep 'gateway:[^:]*$')
    docker image inspect "$image" >/dev/null 2>&1 || fail "Docker lacks $image: run make images, or load a bundle."
    install --directory --mode=700 keys
    for command in 'certs /config/scrubgate' keygen; do
        # shellcheck disable=SC2086
        docker run --rm --network=none --read-only --cap-drop=ALL --security-opt=no-new-privileges \
            --user "$(id -u):$(id -g)" --env XDG_CONFIG_HOME=/config --volume "$PWD/keys:/config/scrubgate" \
            "$image" $command >/dev/null
    done
    # A secret file keeps its owner and mode in the container, where the gateway is another user.
    # On this machine, the mode of keys/ keeps others out.
    chmod a+r keys/storage.key keys/gateway/*
}

updater() {
    docker compose --progress quiet run --rm --no-deps --no-TTY updater "$@"
}

get_signatures() {
    if [ -n "$signatures" ]; then
        tar --create --dereference --directory "$signatures" . |
            updater tar --extract --no-overwrite-dir --directory /var/lib/clamav
    elif ! updater has-signatures </dev/null; then
        echo "Downloading ClamAV's signatures."
        updater freshclam --quiet </dev/null >/dev/null 2>&1 || true
    fi
    if updater has-signatures </dev/null; then
        remove_setting SCRUBGATE_CLAMD_FOLDER
    else
        write_setting SCRUBGATE_CLAMD_FOLDER ''
        echo 'Warning: there are no malware signatures, so no file will be scanned, and each report will say so.' >&2
        echo 'To mend that, see "Malware signatures" in docs/deployment.md.' >&2
    fi
}

[ $# = 1 ] || [ $# = 2 ] || fail "$(sed -n '2s/^# //p' "$0")" 2
for folder; do
    [ -d "$folder" ] || fail "$folder is not a folder." 2
done
models=$(realpath "$1")
signatures=${2:+$(realpath "$2")}
cd "$(dirname "$0")/../.."
docker compose version >/dev/null 2>&1 || fail "Install Docker and its compose plugin."

write_settings
make_keys
# The workers are other users too. The models are public files.
find -L "$models" -mindepth 2 -maxdepth 2 -type f ! -name '.*' ! -perm -o+r -exec chmod a+r {} +
get_signatures

cat <<END
Ready. In $PWD:
  docker compose up --detach --wait
  scrubgate submit SOURCE OUT --tls keys/clients/control-plane
  scrubgate verify OUT --public-key keys/signing.pub
Back up keys/ and keep it private.
END
