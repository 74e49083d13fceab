# docker build -t grantpath .                     the CPU image
# docker build -t grantpath:cuda --target cuda .  the CUDA image; the host supplies only the driver
ARG BASE=python:3.11.16-slim-bookworm

FROM ${BASE} AS installed
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
COPY . /source
RUN python3 -m venv /opt/grantpath && /opt/grantpath/bin/pip install /source

FROM installed AS installed-cuda
RUN /opt/grantpath/bin/pip install "/source[cuda]"

FROM installed AS installed-cpu
# The GPU providers are most of ONNX Runtime's size.
RUN find /opt/grantpath -name "libonnxruntime_providers_*" ! -name "*_shared.so" -delete

FROM ${BASE} AS runtime
ENV PATH=/opt/grantpath/bin:$PATH GRANTPATH_HOST=0.0.0.0 GRANTPATH_PORT=8000
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=120s CMD ["python3", "-c", \
    "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['GRANTPATH_PORT'])); c.request('GET', '/readyz'); assert c.getresponse().status == 200"]
ENTRYPOINT ["grantpath"]
CMD ["serve"]

FROM runtime AS cuda
ENV GRANTPATH_DEVICE=cuda
COPY --from=installed-cuda /opt/grantpath /opt/grantpath

FROM runtime AS cpu
ENV GRANTPATH_DEVICE=cpu
COPY --from=installed-cpu /opt/grantpath /opt/grantpath
