# From the repository's root: docker build -f docker/Dockerfile [--target gpu] .
ARG BASE=python:3.13-slim-trixie

FROM ${BASE} AS cpu-packages
ENV PATH=/opt/venv/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python -m venv /opt/venv && mkdir /opt/stanza
COPY docker/requirements.txt /locks/
RUN pip install --require-hashes --requirement /locks/requirements.txt
# With STANZA=true, the image also gets torch, stanza and stanza's English models, which are not locked.
ARG STANZA=false
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN case "$STANZA" in \
      true) pip install --index-url "$TORCH_INDEX" torch ;; \
      false) ;; \
      *) echo "STANZA is $STANZA, and must be true or false." >&2; exit 1 ;; \
    esac
COPY . /source
RUN if $STANZA; then pip install "/source[stanza]"; else pip install --no-deps /source; fi && pip check
RUN if $STANZA; then \
      python -c "import stanza; stanza.download('en', '/opt/stanza', processors='tokenize,pos,lemma,depparse')" \
      && chmod -R a+rX /opt/stanza; \
    fi

# The two packages share their files, so one must go first.
FROM cpu-packages AS gpu-packages
COPY docker/requirements-gpu.txt /locks/
RUN pip uninstall --yes onnxruntime \
    && pip install --require-hashes --requirement /locks/requirements-gpu.txt

FROM ${BASE} AS runtime
RUN useradd --uid 10001 --user-group --no-create-home metaphorist
COPY --from=cpu-packages /opt/stanza /opt/stanza
ENV PATH=/opt/venv/bin:$PATH STANZA_RESOURCES_DIR=/opt/stanza \
    ORT_DISABLE_TELEMETRY=1 METAPHORIST_HOST=0.0.0.0 METAPHORIST_PORT=8000
USER 10001:10001
EXPOSE 8000
# http.client, unlike urllib, ignores the proxy variables that Docker may pass in.
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s CMD ["python", "-I", "-S", "-c", \
    "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['METAPHORIST_PORT'])); c.request('GET', '/health/ready'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["metaphorist"]
CMD ["serve"]

FROM runtime AS gpu
COPY --from=gpu-packages /opt/venv /opt/venv
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility METAPHORIST_DEVICE=cuda

FROM runtime AS cpu
COPY --from=cpu-packages /opt/venv /opt/venv
