# One image for every service and tool. From the repository's root:
#
#   docker build -f deploy/Dockerfile -t picas .
#
# To wrap a binary that is already built, add --build-context binary=FOLDER_THAT_HOLDS_IT.

ARG RUST_IMAGE=docker.io/library/rust:1.95-bookworm
# The base image has glibc and the CA certificates, but no shell or package manager.
ARG BASE_IMAGE=gcr.io/distroless/cc-debian12:nonroot

FROM ${RUST_IMAGE} AS binary
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --locked --release --package picas && \
    strip --strip-debug -o /picas target/release/picas

FROM ${BASE_IMAGE}
COPY --from=binary /picas /usr/local/bin/picas
# The user is given as a number, so that Kubernetes can verify that it isn't root.
USER 65532:65532
# The user's own folder, where `serve` can keep its store.
WORKDIR /home/nonroot
ENV PICAS_LISTEN=0.0.0.0:8080 PICAS_ADMIN_LISTEN=0.0.0.0:9464
EXPOSE 8080 9464
ENTRYPOINT ["/usr/local/bin/picas"]
