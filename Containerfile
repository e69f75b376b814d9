# For a home server. compose.yaml runs it, and docs/reference/installing.md says how.
FROM debian:trixie-slim AS base
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates python3 \
    && rm -rf /var/lib/apt/lists/*

FROM base AS build
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev python3-dev python3-venv
COPY LICENSE MANIFEST.in README.md pyproject.toml setup.py /source/
COPY src /source/src
RUN python3 -m venv /opt/hamwise && /opt/hamwise/bin/pip install --no-cache-dir /source

FROM base
COPY --from=build /opt/hamwise /opt/hamwise
RUN useradd --uid 1000 --home-dir /data hamwise && install -d -o hamwise -g hamwise -m 700 /data
# The settings, the secrets and the model all lie under the home folder.
ENV HOME=/data PATH=/opt/hamwise/bin:/usr/bin:/bin LANG=C.UTF-8
USER 1000:1000
WORKDIR /data
VOLUME /data
ENTRYPOINT ["hamwise"]
CMD ["imap", "--stay"]
