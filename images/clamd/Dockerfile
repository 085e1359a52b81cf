# The malware scanner and, with the command `freshclam`, the updater of its signatures.
# In a pod it shares a network, so it also holds the Python that confines it there.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS runtime
COPY prepare-*.sh add-user.sh /opt/build/
RUN sh /opt/build/prepare-python.sh
RUN sh /opt/build/prepare-debian.sh ca-certificates clamav-daemon clamav-freshclam
ENV PATH=/opt/scrubgate/bin:$PATH

FROM runtime AS libraries
COPY installer /installer
COPY wheels /wheels
RUN PYTHONPATH=$(ls /installer/*.whl) python -m pip install --quiet --no-index --no-deps /wheels/*.whl

FROM runtime
COPY --from=libraries /opt/scrubgate /opt/scrubgate
RUN sh /opt/build/add-user.sh clamd 10009 /run/scrubgate/clamd /var/lib/clamav
COPY code /opt/scrubgate/lib/python3.11/site-packages
COPY deploy /etc/clamav
COPY clamd.sh /opt/
USER 10009:10009
ENTRYPOINT ["sh", "/opt/clamd.sh"]
CMD ["serve"]
