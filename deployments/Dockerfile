# A Prefect worker with specloop. From the root of the repository:
#   docker build --file deployments/Dockerfile --tag specloop .
ARG BASE=python:3.12-slim-bookworm
FROM ${BASE}

RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git libseccomp2 openssh-client tini \
    && rm -rf /var/lib/apt/lists/*

COPY . /tmp/specloop
RUN python3 -m venv /opt/specloop \
    && /opt/specloop/bin/pip install --no-cache-dir --constraint /tmp/specloop/requirements.txt /tmp/specloop \
    && rm -rf /tmp/specloop \
    && useradd --create-home specloop \
    && install --directory --owner specloop /var/lib/specloop

USER specloop
WORKDIR /home/specloop
ENV PATH=/opt/specloop/bin:$PATH \
    SPECLOOP_HOME=/var/lib/specloop \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    PREFECT_SERVER_UI_STATIC_DIRECTORY=/home/specloop/ui \
    DO_NOT_TRACK=1

ENTRYPOINT ["tini", "-g", "--"]
CMD ["prefect", "worker", "start", "--pool", "specloop", "--type", "process", "--limit", "2"]
