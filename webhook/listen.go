package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/healthz"
	ctrlwebhook "sigs.k8s.io/controller-runtime/pkg/webhook"

	"holdfast.dev/holdfast/webhook/internal/certs"
)

// reserve checks that an address is free and resolves port 0, which controller-runtime reads as 9443.
func reserve(address string) (netip.AddrPort, error) {
	listener, bound, err := listen(address)
	if err != nil {
		return bound, err
	}
	return bound, listener.Close()
}

func listen(address string) (net.Listener, netip.AddrPort, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, netip.AddrPort{}, err
	}
	bound, err := netip.ParseAddrPort(listener.Addr().String())
	return listener, bound, err
}

// dialable returns how a client on this machine reaches a listener.
func dialable(address netip.AddrPort) string {
	if address.Addr().IsUnspecified() {
		return fmt.Sprint("127.0.0.1:", address.Port())
	}
	return address.String()
}

// serveHooks returns once the server accepts connections.
func (s *server) serveHooks(ctx context.Context, address netip.AddrPort, failed chan error) error {
	https := ctrlwebhook.NewServer(ctrlwebhook.Options{
		Host: address.Addr().String(), Port: int(address.Port()), WebhookMux: s.routes(),
		TLSOpts: []func(*tls.Config){func(config *tls.Config) {
			config.GetCertificate = s.certs.GetCertificate
			config.MinVersion = tls.VersionTLS12
			// Over HTTP/2, each of Karmada's components would stay with one replica.
			config.NextProtos = []string{"http/1.1"}
		}},
	})
	s.tasks.Go(func() {
		if err := https.Start(ctx); err != nil {
			failed <- fmt.Errorf("--listen: %w", err)
		}
	})
	for started := https.StartedChecker(); started(nil) != nil; {
		select {
		case err := <-failed:
			return err
		case <-time.After(5 * time.Millisecond):
		}
	}
	return nil
}

func (s *server) serveOps(ctx context.Context, failed chan<- error) (netip.AddrPort, error) {
	listener, address, err := listen(s.OpsListen)
	if err != nil {
		return address, err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /healthz", healthz.CheckHandler{Checker: healthz.Ping})
	mux.Handle("GET /metrics", s.metrics.Handler())
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := s.readiness(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = w.Write([]byte("ok"))
	})
	ops := &http.Server{Handler: mux, ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = ops.Close() })
	s.tasks.Go(func() {
		if err := ops.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			failed <- fmt.Errorf("--ops-listen: %w", err)
		}
	})
	return address, nil
}

func (s *server) readiness() error {
	switch {
	case s.draining.Load():
		return errors.New("shutting down")
	case !s.ready.Load():
		return errors.New("starting")
	default:
		return certs.Check(s.certs, "")
	}
}
