# Reads a remote source. Its credential comes with each call, and is never built in.
# `make images` stages the context: this service's wheels, and its part of the code.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS runtime
COPY *.sh /opt/build/
RUN sh /opt/build/prepare-python.sh
ENV PATH=/opt/scrubgate/bin:$PATH

FROM runtime AS libraries
COPY installer /installer
COPY wheels /wheels
RUN PYTHONPATH=$(ls /installer/*.whl) python -m pip install --quiet --no-index --no-deps /wheels/*.whl

FROM runtime
COPY --from=libraries /opt/scrubgate /opt/scrubgate
RUN sh /opt/build/add-user.sh fetcher 10010 /run/scrubgate/fetcher /scratch
COPY code /opt/scrubgate/lib/python3.11/site-packages
RUN cd /opt/scrubgate/lib/python3.11/site-packages && python -m compileall -q scrubgate deid_engine
USER 10010:10010
ENTRYPOINT ["python", "-P", "-X", "utf8", "-m", "scrubgate.fetcher", "/run/scrubgate/fetcher"]
