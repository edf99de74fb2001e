# From the repository's root: docker build --file deploy/Dockerfile --tag transom .
FROM rust:1.95-bookworm AS build
COPY . /src
RUN cargo install --locked --path /src --root /out

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -r /var/lib/apt/lists/* \
    && install --directory --owner nobody --mode 700 /var/lib/transom
COPY --from=build /out/bin/transom /usr/local/bin/transom
# This is `nobody`, as in Prometheus's image, so the two can share a private file.
USER 65534
ENV TRANSOM_LISTEN=0.0.0.0:7070 TRANSOM_LOG_FORMAT=json TRANSOM_HOME=/var/lib/transom
VOLUME /var/lib/transom
EXPOSE 7070 7171
ENTRYPOINT ["transom"]
CMD ["serve"]
