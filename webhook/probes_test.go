package webhook

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/webhook/internal/certs"
)

func TestKarmadaWaitsAsBrieflyAsTheHooksAllow(t *testing.T) {
	for _, test := range []struct {
		options Options
		answer  time.Duration
		seconds int32
	}{
		{Options{}, 2500 * time.Millisecond, 3},
		{Options{ScriptTimeout: time.Millisecond}, 2500 * time.Millisecond, 3},
		{Options{ScriptTimeout: 1100 * time.Millisecond}, 2750 * time.Millisecond, 4},
		{Options{ScriptTimeout: 2 * time.Second}, 5 * time.Second, 6},
		{Options{ScriptTimeout: 8 * time.Second}, 8 * time.Second, 9},
		{Options{Hooks: make([]interpreter.Hook, 1)}, 8 * time.Second, 9},
	} {
		assert.Equal(t, test.answer, test.options.answerTimeout())
		assert.Equal(t, test.seconds, test.options.timeoutSeconds())
	}
}

// watchedCerts calls a function in each handshake.
type watchedCerts struct {
	certs.Source
	handshake atomic.Pointer[func()]
}

func (w *watchedCerts) GetCertificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	if during := w.handshake.Load(); hello != nil && during != nil {
		(*during)()
	}
	return w.Source.GetCertificate(hello)
}

func TestProbesTellHungFromBusy(t *testing.T) {
	s, err := newServer(Options{Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer s.tasks.Wait()
	defer stop()
	require.NoError(t, s.openCerts(ctx))
	watched := &watchedCerts{Source: s.certs}
	s.certs = watched
	address, err := reserve("127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, s.serveHooks(ctx, address, make(chan error, 1)))
	s.ready.Store(true)

	require.NoError(t, s.readiness())
	assert.EqualValues(t, 1, s.prober.answers.Load(), "the probe has been through the handler")

	watched.handshake.Store(new(func() { <-ctx.Done() }))
	require.ErrorContains(t, s.readiness(), "the server does not answer")

	watched.handshake.Store(new(func() {
		other := httptest.NewRequest(http.MethodPost, "/interpret", strings.NewReader(probeRequest))
		other.Header.Set("Content-Type", "application/json")
		s.routes().ServeHTTP(httptest.NewRecorder(), other)
		<-ctx.Done()
	}))
	assert.NoError(t, s.prober.check(), "the probe's turn does not come, but others are answered")
}
