# Reads the output again, with neither the engine nor the parser that it checks.
# `make images` stages the context: this service's wheels, and its part of the code.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS runtime
COPY *.sh /opt/build/
RUN sh /opt/build/prepare-python.sh
RUN sh /opt/build/prepare-debian.sh tesseract-ocr-eng
ENV PATH=/opt/scrubgate/bin:$PATH

FROM runtime AS libraries
COPY installer /installer
COPY wheels /wheels
RUN PYTHONPATH=$(ls /installer/*.whl) python -m pip install --quiet --no-index --no-deps /wheels/*.whl

FROM runtime
COPY --from=libraries /opt/scrubgate /opt/scrubgate
RUN sh /opt/build/add-user.sh recheck 10004 /run/scrubgate/recheck /scratch
COPY code /opt/scrubgate/lib/python3.11/site-packages
RUN cd /opt/scrubgate/lib/python3.11/site-packages && python -m compileall -q scrubgate
USER 10004:10004
ENTRYPOINT ["python", "-P", "-X", "utf8", "-m", "scrubgate.recheck", "/run/scrubgate/recheck"]
CMD ["/models"]
