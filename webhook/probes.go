package webhook

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"holdfast.dev/holdfast/interpreter/tree"
	"holdfast.dev/holdfast/webhook/internal/certs"
	"holdfast.dev/holdfast/webhook/internal/connections"
)

const (
	probeRoute, probeOperation = "/probe", "Probe"
	// probeTimeout ends before that of the chart's readiness probe, which then gets the cause.
	probeTimeout = 1500 * time.Millisecond
	// probeRequest is small, so it never queues behind large ones. It runs no hook: those have
	// deadlines of their own, and one that is slow would take every replica out at once.
	probeRequest = `{"request":{"uid":"probe","operation":"InterpretStatus",` +
		`"object":{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"probe"}}}}`
)

// A prober tells a server that hangs from one that is busy, by asking it as Karmada does.
type prober struct {
	// url is nil until the server listens.
	url atomic.Pointer[string]
	// answers counts the requests that have been answered within their deadline.
	answers atomic.Uint64
	asking  singleflight.Group
}

// probeClient connects anew each time, which tries the listener and the handshake too.
var probeClient = &http.Client{Timeout: probeTimeout, Transport: &http.Transport{
	DisableKeepAlives: true,
	//nolint:gosec // The server asks itself, with no secret, at an address that its certificate need not cover.
	TLSClientConfig: &tls.Config{InsecureSkipVerify: true, CurvePreferences: []tls.CurveID{tls.X25519, tls.CurveP256}},
}}

// check fails if the server answers neither its own request nor any other meanwhile.
func (p *prober) check() error {
	url := p.url.Load()
	if url == nil {
		return nil
	}
	_, err, _ := p.asking.Do("", func() (any, error) {
		before := p.answers.Load()
		if err := ask(*url); err != nil && p.answers.Load() == before {
			return nil, fmt.Errorf("the server does not answer: %w", err)
		}
		return nil, nil
	})
	return err
}

func ask(url string) error {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodPost, url+probeRoute, strings.NewReader(probeRequest))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	answer, err := probeClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = answer.Body.Close() }()
	var review struct{ Response response }
	if err := json.NewDecoder(answer.Body).Decode(&review); err != nil {
		return fmt.Errorf("%s: %w", answer.Status, err)
	}
	if refusal := review.Response.Status; refusal != nil {
		return refusal
	}
	return nil
}

// probeProtocol is the interpreter's, under a name that keeps it out of the metrics.
func (s *server) probeProtocol() protocol {
	p := s.interpreterProtocol(nil)
	p.operation = func(tree.Value) string { return probeOperation }
	p.answer = func(ctx context.Context, request tree.Value) (response, error) {
		if request.Get("operation").Text() != "InterpretStatus" {
			return response{}, badRequest("%s is for the server's own probes; use /interpret", probeRoute)
		}
		return s.interpret(ctx, request, nil)
	}
	return p
}

func (s *server) readiness() error {
	switch {
	case s.draining.Load():
		return errors.New("shutting down")
	case !s.ready.Load():
		return errors.New("starting")
	}
	if err := certs.Check(s.certs, ""); err != nil {
		return err
	}
	return s.prober.check()
}

func probeHandler(check func() error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		connections.SetWorking(r, true)
		err := check()
		connections.SetWorking(r, false)
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = w.Write([]byte("ok"))
	}
}
