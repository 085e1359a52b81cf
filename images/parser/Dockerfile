# Opens strangers' files, so it has no model, and is given no key and no network.
# `make images` stages the context: this service's wheels, and its part of the code.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS runtime
COPY *.sh /opt/build/
RUN sh /opt/build/prepare-python.sh
RUN sh /opt/build/prepare-debian.sh \
    fonts-liberation2 libreoffice-calc libreoffice-impress libreoffice-writer pst-utils
ENV PATH=/opt/scrubgate/bin:$PATH

FROM runtime AS libraries
COPY installer /installer
COPY wheels /wheels
RUN PYTHONPATH=$(ls /installer/*.whl) python -m pip install --quiet --no-index --no-deps /wheels/*.whl

FROM runtime
COPY --from=libraries /opt/scrubgate /opt/scrubgate
RUN sh /opt/build/add-user.sh parser 10002 /run/scrubgate/parser /scratch
COPY code /opt/scrubgate/lib/python3.11/site-packages
RUN cd /opt/scrubgate/lib/python3.11/site-packages && python -m compileall -q scrubgate deid_engine
USER 10002:10002
ENTRYPOINT ["python", "-P", "-X", "utf8", "-m", "scrubgate.parser", "/run/scrubgate/parser"]
