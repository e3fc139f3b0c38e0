# docs/reference/operating.md says how to build and run this image.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release --package igctl

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 --create-home igctl \
    && install --directory --owner igctl --mode 700 /var/lib/igctl
COPY --from=build /source/target/release/igctl /usr/local/bin/igctl

USER 10001
ENV INTENTGATE_STATE_DIR=/var/lib/igctl
VOLUME /var/lib/igctl
EXPOSE 8080
ENTRYPOINT ["igctl"]
CMD ["serve", "--listen", "0.0.0.0:8080", "--config", "/etc/igctl/gateway.toml"]
