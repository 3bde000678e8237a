package webhook

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/netip"

	"holdfast.dev/holdfast/webhook/internal/connections"
)

const (
	// maxConnections, all stalled in the costliest header, fit the chart's memory beside the bodies.
	maxConnections, maxOpsConnections = 512, 64
	// maxScrapes is how many copies of the metrics are in memory at once.
	maxScrapes = 4
)

// reserve checks that an address is free, and resolves port 0. It does not keep the port open:
// until there are answers, Karmada must be refused and not kept waiting.
func reserve(address string) (netip.AddrPort, error) {
	listener, bound, err := listen(address)
	if err != nil {
		return bound, err
	}
	return bound, listener.Close()
}

func listen(address string) (*net.TCPListener, netip.AddrPort, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, netip.AddrPort{}, err
	}
	tcp, _ := listener.(*net.TCPListener) // That is what "tcp" gives.
	bound, err := netip.ParseAddrPort(listener.Addr().String())
	return tcp, bound, err
}

// dialable returns how a client on this machine reaches a listener.
func dialable(address netip.AddrPort) string {
	if address.Addr().IsUnspecified() {
		return fmt.Sprint("127.0.0.1:", address.Port())
	}
	return address.String()
}

// serve returns once connections are accepted. Errors name the flag that gave the address.
func (s *server) serve(ctx context.Context, flag, address string, server connections.Server, failed chan<- error) (netip.AddrPort, error) {
	listener, bound, err := listen(address)
	if err != nil {
		return bound, fmt.Errorf("%s: %w", flag, err)
	}
	s.tasks.Go(func() {
		if err := server.Serve(ctx, listener); err != nil {
			failed <- fmt.Errorf("%s: %w", flag, err)
		}
	})
	return bound, nil
}

func (s *server) serveHooks(ctx context.Context, address netip.AddrPort, failed chan<- error) error {
	_, err := s.serve(ctx, "--listen", address.String(), connections.Server{
		Handler: s.routes(), Limit: maxConnections, Log: s.log,
		TLS: &tls.Config{GetCertificate: s.certs.GetCertificate, MinVersion: tls.VersionTLS12},
	}, failed)
	if err == nil {
		s.prober.url.Store(new("https://" + dialable(address)))
	}
	return err
}

func (s *server) serveOps(ctx context.Context, failed chan<- error) (netip.AddrPort, error) {
	mux := http.NewServeMux()
	mux.Handle("GET /healthz", probeHandler(s.prober.check))
	mux.Handle("GET /readyz", probeHandler(s.readiness))
	mux.Handle("GET /metrics", inTurns(maxScrapes, s.metrics.Handler()))
	return s.serve(ctx, "--ops-listen", s.OpsListen, connections.Server{Handler: mux, Limit: maxOpsConnections, Log: s.log}, failed)
}

// inTurns has requests wait while so many are being handled.
func inTurns(atOnce int, handler http.Handler) http.HandlerFunc {
	turns := make(chan struct{}, atOnce)
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case turns <- struct{}{}:
			defer func() { <-turns }()
			handler.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}
}
