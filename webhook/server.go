// Package webhook is the Holdfast server. It answers Karmada's interpreter requests and the
// admission of its Works, and keeps its own certificates and registration.
package webhook

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"holdfast.dev/holdfast/webhook/internal/intake"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/webhook/internal/certs"
	"holdfast.dev/holdfast/webhook/internal/metrics"
)

type server struct {
	Options
	log     *slog.Logger
	metrics *metrics.Metrics
	hooks   interpreter.Chain
	intake  *intake.Intake
	scripts *scripts
	certs   certs.Source
	// link is nil if the server stands alone.
	link *link

	ready, draining atomic.Bool
	background      sync.WaitGroup
}

func newServer(options Options) (*server, error) {
	if err := options.complete(); err != nil {
		return nil, err
	}
	s := &server{Options: options, log: options.Logger, metrics: metrics.New(), intake: intake.New()}
	s.scripts = newScripts(s)
	s.hooks = s.measured(slices.Concat(interpreter.Chain{s.builtin().Hook()}, options.Hooks, interpreter.Chain{s.scripts.Hook()}))
	return s, nil
}

// libraryLogger guards controller-runtime's logger, which is the process's and cannot be set concurrently.
var libraryLogger sync.Once

// Run serves until ctx ends. Then it turns unready, waits for ShutdownDelay, and finishes the
// requests in flight. It leaves the registration in place: without it Karmada would revert edits.
func Run(ctx context.Context, options Options) error {
	s, err := newServer(options)
	if err != nil {
		return err
	}
	libraryLogger.Do(func() { ctrllog.SetLogger(logr.FromSlogHandler(s.log.Handler())) })

	// What answers requests outlives ctx, by the time it takes to drain.
	alive, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer s.background.Wait()
	defer stop()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	failed := make(chan error, 2)
	endpoint, err := s.start(ctx, alive, failed)
	if err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return err
	}
	s.ready.Store(true)
	s.log.Info("ready", "url", endpoint.URL, "ops", endpoint.OpsURL, "registered", s.link != nil)
	if s.OnReady != nil {
		s.OnReady(endpoint)
	}

	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.ready.Store(false)
	s.draining.Store(true)
	s.log.Info("shutting down", "delay", s.ShutdownDelay.String())
	time.Sleep(s.ShutdownDelay)
	return nil
}

func (s *server) start(ctx, alive context.Context, failed chan error) (Endpoint, error) {
	// A port in use is found before anything is written to Karmada.
	address, err := reserve(s.Listen)
	if err != nil {
		return Endpoint{}, fmt.Errorf("--listen: %w", err)
	}
	opsAddress, err := s.serveOps(alive, failed)
	if err != nil {
		return Endpoint{}, fmt.Errorf("--ops-listen: %w", err)
	}
	if err := s.openCerts(alive); err != nil {
		return Endpoint{}, err
	}
	if err := s.watchScriptsDir(alive); err != nil {
		return Endpoint{}, fmt.Errorf("--scripts-dir: %w", err)
	}
	if s.Karmada != nil {
		if s.link, err = s.connect(ctx, alive); err != nil {
			return Endpoint{}, err
		}
	}
	s.watchExpiry()
	if err := s.serveHooks(alive, address, failed); err != nil {
		return Endpoint{}, err
	}
	if s.link != nil {
		if err := s.link.start(ctx); err != nil {
			return Endpoint{}, err
		}
	}
	return Endpoint{URL: "https://" + dialable(address), OpsURL: "http://" + dialable(opsAddress), CABundle: s.certs.Bundle()}, nil
}

// openCerts leaves s.certs nil if they are to come from Karmada.
func (s *server) openCerts(ctx context.Context) (err error) {
	switch {
	case s.CertDir != "":
		if s.certs, err = certs.OpenDir(ctx, s.CertDir, s.hosts()); err == nil {
			err = certs.Check(s.certs, s.urlHost())
		}
		if err != nil {
			return fmt.Errorf("--cert-dir %s: %w", s.CertDir, err)
		}
	case s.Karmada == nil:
		s.certs, err = certs.NewFixed(s.hosts())
	}
	return err
}

func (s *server) watchExpiry() {
	s.metrics.Gauge("certificate_expiry_timestamp_seconds", "When the served certificate expires.", func() float64 {
		served, err := s.certs.GetCertificate(nil)
		if err != nil {
			return 0
		}
		return float64(served.Leaf.NotAfter.Unix())
	})
}

// measured returns the hooks with each call counted and timed.
func (s *server) measured(hooks interpreter.Chain) interpreter.Chain {
	for i, hook := range hooks {
		if hook.Retain != nil {
			hooks[i].Retain = interpreter.RetainFunc(measure(s, "Retain", hook.Name, hook.Retain.Retain))
		}
		if hook.Paused != nil {
			hooks[i].Paused = interpreter.PausedFunc(measure(s, "Paused", hook.Name, hook.Paused.Paused))
		}
	}
	return hooks
}

var errPanicked = errors.New("panicked")

func measure[In, Out any](s *server, operation, hook string, call func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (out Out, err error) {
		start := time.Now()
		err = errPanicked // Stands unless call returns.
		defer func() { s.metrics.Hooks.Observe(start, fault(err), operation, hook) }()
		return call(ctx, in)
	}
}

// fault returns nil for the one error that is part of normal work.
func fault(err error) error {
	if errors.Is(err, interpreter.ErrStale) {
		return nil
	}
	return err
}
