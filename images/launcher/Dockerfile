# The only holder of the Docker socket, or of the Role that creates Jobs. What it starts is fixed.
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
RUN sh /opt/build/add-user.sh launcher 10008 /exchange
COPY code /opt/scrubgate/lib/python3.11/site-packages
RUN cd /opt/scrubgate/lib/python3.11/site-packages && python -m compileall -q scrubgate deid_engine
USER 10008:10008
ENTRYPOINT ["python", "-P", "-m", "scrubgate.launcher"]
