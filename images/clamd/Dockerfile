# The malware scanner and, with the command `freshclam`, the updater of its signatures.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE}
COPY prepare-debian.sh add-user.sh /opt/build/
RUN sh /opt/build/prepare-debian.sh ca-certificates clamav-daemon clamav-freshclam
RUN sh /opt/build/add-user.sh clamd 10009 /run/scrubgate/clamd /var/lib/clamav
COPY deploy /etc/clamav
COPY clamd.sh /opt/
USER 10009:10009
ENTRYPOINT ["sh", "/opt/clamd.sh"]
CMD ["serve"]
