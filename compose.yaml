# Run `make deploy` once, then `docker compose up`. docs/deployment.md lists the settings in .env.
# A job's own containers are not here: the launcher makes them, and removes them when the job ends.
name: scrubgate

x-confined: &confined
  read_only: true  # A service that is taken over cannot change its code.
  cap_drop: [ALL]  # None needs a privilege.
  security_opt: [no-new-privileges]
  tmpfs: ["/tmp:size=64m,noexec,nosuid,nodev"]
  ipc: none
  ulimits: {core: 0}  # A core dump would hold keys or text.
  pids_limit: 256
  cpus: 1
  init: true
  pull_policy: never  # A stranger may own the same name on a registry.
  restart: unless-stopped
  logging: {driver: json-file, options: {max-size: 10m, max-file: "5"}}

x-often: &often
  interval: 5s
  timeout: 10s
  retries: 6
  start_period: 5m

services:
  gateway:
    <<: *confined
    image: ${SCRUBGATE_IMAGE_PREFIX:-scrubgate/}gateway:0.1.0
    command: >-
      serve --listen 0.0.0.0:8443 --metrics 0.0.0.0:9464
      --tls /run/secrets --storage-key /run/secrets/storage.key --store /var/lib/scrubgate
      --launcher remote --exchange /exchange ${SCRUBGATE_SERVE_FLAGS:-}
    ports: ["${SCRUBGATE_LISTEN:-127.0.0.1:8443}:8443"]
    networks: [api]
    secrets: [tls.crt, tls.key, ca.crt, storage.key]
    volumes:
      - store:/var/lib/scrubgate
      - exchange:/exchange
    mem_limit: 2g
    memswap_limit: 2g  # The same figure means no swap, so no key is paged out.
    stop_grace_period: 30s
    depends_on:
      launcher: {condition: service_healthy}
    healthcheck:
      <<: *often
      test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:9464/healthz')"]

  launcher:
    <<: *confined
    image: ${SCRUBGATE_IMAGE_PREFIX:-scrubgate/}launcher:0.1.0
    network_mode: none  # The Docker socket is as good as root, so only the gateway can reach its holder.
    group_add: ["${SCRUBGATE_DOCKER_GROUP:?run make deploy first}"]
    environment:
      SCRUBGATE_SIGNING_KEY: /run/secrets/signing.key
      SCRUBGATE_MODELS: ${SCRUBGATE_MODEL_FOLDER:?run make deploy first}
      SCRUBGATE_DOCKER_CLAMD: ${SCRUBGATE_CLAMD_FOLDER-/run/scrubgate/clamd}
      # From .env, where they are set.
      SCRUBGATE_IMAGE_PREFIX:
      SCRUBGATE_MAX_JOBS:
      SCRUBGATE_DOCKER_CPUS:
      SCRUBGATE_DOCKER_MEMORY_GIB:
      SCRUBGATE_DOCKER_NETWORK:
      SCRUBGATE_DOCKER_PIDS:
      SCRUBGATE_DOCKER_RUNTIME:
      SCRUBGATE_DOCKER_SPOOL:
    secrets: [signing.key]  # Only to learn its place on the host: the launcher's user cannot read it.
    volumes:
      - ${SCRUBGATE_DOCKER_SOCKET:?run make deploy first}:/var/run/docker.sock
      - exchange:/exchange
      - clamd-socket:/run/scrubgate/clamd:ro
    mem_limit: 512m
    memswap_limit: 512m
    stop_grace_period: 30s
    depends_on:
      clamd: {condition: service_healthy}
    healthcheck:
      <<: *often
      interval: 10s  # Each check starts an interpreter with gRPC.
      test: [CMD, python, -P, -m, scrubgate.launcher, --check]

  clamd:
    <<: *confined
    image: ${SCRUBGATE_IMAGE_PREFIX:-scrubgate/}clamd:0.1.0
    network_mode: none  # It opens strangers' files.
    tmpfs: ["/tmp:size=3g,noexec,nosuid,nodev"]  # What it scans never reaches a disk.
    volumes:
      - clamd-socket:/run/scrubgate/clamd
      - signatures:/var/lib/clamav:ro
    mem_limit: 6g  # The signatures are held twice while they are reloaded.
    memswap_limit: 6g
    healthcheck:
      <<: *often
      test: [CMD, sh, /opt/clamd.sh, ready]

  # It has the way out that clamd lacks, so it shares only the signatures: clamd notices new ones itself.
  updater:
    <<: *confined
    image: ${SCRUBGATE_IMAGE_PREFIX:-scrubgate/}clamd:0.1.0
    command: [freshclam, --daemon, --stdout]
    networks: [updates]
    volumes:
      - signatures:/var/lib/clamav
    mem_limit: 3g  # It loads a download to test it.
    memswap_limit: 3g

networks:
  api:
  updates:

volumes:
  store:  # The queue, uploads and results, encrypted by the storage key.
  exchange:  # Sockets, and each job's plan.
  clamd-socket:
  signatures:

secrets:
  tls.crt: {file: keys/gateway/tls.crt}
  tls.key: {file: keys/gateway/tls.key}
  ca.crt: {file: keys/gateway/ca.crt}
  storage.key: {file: keys/storage.key}
  signing.key: {file: keys/signing.key}
