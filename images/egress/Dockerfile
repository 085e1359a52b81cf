# Locks an orchestrator's network namespace, and exits. The only image that runs as root:
# Docker gives NET_ADMIN to no other user.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE}
COPY prepare-debian.sh /opt/build/
RUN sh /opt/build/prepare-debian.sh nftables
COPY deploy /opt/egress
ENTRYPOINT ["sh", "/opt/egress/lock.sh"]
