# From the repository's root: docker build --file docker/Dockerfile --tag ssisdb .
FROM python:3.11-slim-bookworm

# Debian keeps only the newest version of a package, so a pin would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        tini unixodbc tdsodbc odbc-postgresql libltdl7 libkrb5-3 libgssapi-krb5-2 \
    && rm -rf /var/lib/apt/lists/*

RUN --mount=target=/source \
    pip install --no-cache-dir --constraint /source/constraints.txt /source \
    && ssisdb setup-scripts \
    && rm -rf /var/lib/apt/lists/* /root/.ssisdb \
    && useradd --uid 10001 --create-home ssisdb

USER 10001
WORKDIR /home/ssisdb
# tini reaps what a package's programs leave behind.
ENTRYPOINT ["tini", "--", "ssisdb"]
CMD ["agent"]
