# The same files as `make image` gives. From the root of a checkout:
#   docker build --file deploy/Dockerfile --tag muster:dev .

FROM debian:12-slim AS build
WORKDIR /source
COPY scripts/install-packages scripts/
RUN scripts/install-packages build
COPY . .
RUN make image-files

FROM scratch
COPY --from=build /source/build/image-files /
USER 65532:65532
ENV PATH=/opt/muster/bin
ENTRYPOINT ["/opt/muster/bin/muster"]
