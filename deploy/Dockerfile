# One image for every service and tool. From the repository's root:
#
#   docker build -f deploy/Dockerfile --build-arg PICAS_COMMIT=$(git rev-parse HEAD) -t picas .
#
# To wrap a binary that is already built, add --build-context binary=FOLDER_THAT_HOLDS_IT.

# Both images are of one Debian release, so the binary finds the glibc that it was linked against.
ARG RUST_IMAGE=docker.io/library/rust:1.95-trixie
# The base image has glibc and the CA certificates, but no shell or package manager.
ARG BASE_IMAGE=gcr.io/distroless/cc-debian13:nonroot

FROM ${RUST_IMAGE} AS binary
WORKDIR /source
COPY . .
# The build context has no .git, so the commit that `picas --version` names is passed in.
ARG PICAS_COMMIT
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
