# The main container of a job's pod. It moves opaque bytes between the vault and the orchestrator.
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
RUN sh /opt/build/add-user.sh courier 10011 /run/scrubgate
COPY code /opt/scrubgate/lib/python3.11/site-packages
RUN cd /opt/scrubgate/lib/python3.11/site-packages && python -m compileall -q scrubgate deid_engine
USER 10011:10011
ENTRYPOINT ["python", "-P", "-X", "utf8", "-m", "scrubgate.courier"]
