# The context is dist/image, where `make image` has put the static program.
FROM scratch
ARG TARGETARCH
COPY ${TARGETARCH}/holdfast /holdfast
USER 65532:65532
EXPOSE 9443 8080
ENTRYPOINT ["/holdfast"]
