# The context is bin, where the README's go build has put the static program.
FROM scratch
COPY custom-server /custom-server
USER 65532:65532
EXPOSE 9443 8080
ENTRYPOINT ["/custom-server"]
