package webhook_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	kt "holdfast.dev/holdfast/internal/karmadatest"
	"holdfast.dev/holdfast/webhook"
)

func TestAReplicaWaitsForKarmada(t *testing.T) {
	t.Parallel()
	api := kt.StartKarmada(t)
	// The API server is away at first, and once more for each of these requests.
	relapses := map[string]*atomic.Bool{}
	for _, request := range []string{"POST selfsubjectaccessreviews", "POST configmaps", "GET pauses.holdfast.dev", "POST secrets", "POST mutatingwebhookconfigurations"} {
		relapses[request] = new(atomic.Bool)
	}
	var isBack atomic.Bool
	closed, config := kt.FreeAddress(t), rest.CopyConfig(api.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			relapsed := relapses[r.Method+" "+r.URL.Path[strings.LastIndexByte(r.URL.Path, '/')+1:]]
			if !isBack.Load() || relapsed != nil && !relapsed.Swap(true) {
				r = r.Clone(r.Context())
				r.URL.Host = closed
			}
			return next.RoundTrip(r)
		})
	})
	listen, ops := kt.FreeAddress(t), kt.FreeAddress(t)
	replica := &kt.Server{Endpoint: webhook.Endpoint{OpsURL: "http://" + ops}, Client: http.DefaultClient, Logs: new(kt.Buffer)}
	options := webhook.Options{Karmada: config, Listen: listen, OpsListen: ops, URL: "https://" + listen, Logger: slog.New(slog.NewTextHandler(replica.Logs, nil))}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- webhook.Run(ctx, options) }()
	answers := func(c kt.T, route string, want int) {
		code, _ := replica.Get(c, route)
		require.Equal(c, want, code, route)
	}

	kt.Eventually(t, func(c *assert.CollectT) {
		assert.Regexp(c, "waiting for Karmada's API server.*connection refused", replica.Logs.String())
	})
	answers(t, "/readyz", http.StatusServiceUnavailable)
	answers(t, "/healthz", http.StatusOK)
	_, err := net.Dial("tcp", listen)
	require.Error(t, err, "a caller is refused, and not kept waiting")

	isBack.Store(true)
	kt.Eventually(t, func(c *assert.CollectT) { answers(c, "/readyz", http.StatusOK) })
	for request, relapsed := range relapses {
		assert.True(t, relapsed.Load(), request)
	}
	hook, err := registered(api)
	require.NoError(t, err)
	assert.EqualValues(t, 3, hook.TimeoutSeconds)

	kt.Eventually(t, func(c *assert.CollectT) {
		assert.NotNil(c, api.Read(t, kt.YAML(t, `{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: holdfast, namespace: karmada-system}}`)))
	})
	stop()
	require.NoError(t, <-ended)

	t.Run("a registration that was deleted while no server ran is reported", func(t *testing.T) {
		require.Empty(t, api.Events(t, "default"))
		require.NoError(t, api.Client.Delete(t.Context(), kt.YAML(t, `{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: holdfast}}`)))
		kt.Start(t, webhook.Options{Karmada: api.Config})
		kt.Eventually(t, func(c *assert.CollectT) {
			assert.Regexp(c, `^\[holdfast RegistrationRestored: The MutatingWebhookConfiguration .* passed pauses\.\]$`, fmt.Sprint(api.Events(t, "default")))
		})
	})
}

func TestLargeHeadersAreRefused(t *testing.T) {
	server := kt.Start(t, webhook.Options{})
	for _, url := range []string{server.URL + "/interpret", server.OpsURL + "/readyz"} {
		for size, isRefused := range map[int]bool{7 << 10: false, 13 << 10: true} {
			request, err := http.NewRequest(http.MethodGet, url, nil)
			require.NoError(t, err)
			request.Header.Set("Padding", strings.Repeat("x", size))
			response, err := server.Client.Do(request)
			require.NoError(t, err)
			response.Body.Close()
			assert.Equal(t, isRefused, response.StatusCode == http.StatusRequestHeaderFieldsTooLarge, "%s, %d bytes", url, size)
		}
	}
}

func TestStalledConnectionsGiveWay(t *testing.T) {
	server := kt.Start(t, webhook.Options{})
	for url, limit := range map[string]int{server.URL: 512, server.OpsURL: 64} {
		scheme, address, _ := strings.Cut(url, "://")
		dial := func() net.Conn {
			connection, err := net.Dial("tcp", address)
			require.NoError(t, err)
			t.Cleanup(func() { _ = connection.Close() })
			return connection
		}
		// Nothing else would close an idle connection before the deadline below.
		idle := dial()
		if scheme == "https" {
			config := server.Client.Transport.(*http.Transport).TLSClientConfig.Clone()
			config.ServerName = "localhost"
			idle = tls.Client(idle, config)
		}
		_, err := io.WriteString(idle, "GET /none HTTP/1.1\r\nHost: h\r\n\r\n")
		require.NoError(t, err)
		_, err = idle.Read(make([]byte, 1))
		require.NoError(t, err)
		for range limit + limit/2 {
			dial()
		}
		require.NoError(t, idle.SetReadDeadline(time.Now().Add(30*time.Second)))
		_, err = io.ReadAll(idle)
		require.NotErrorIs(t, err, os.ErrDeadlineExceeded, url)
	}
	assert.True(t, server.Post(t, "/interpret", recorded(t, "retain")).Successful)
	code, _ := server.Get(t, "/readyz")
	assert.Equal(t, http.StatusOK, code)
	_, metrics := server.Get(t, "/metrics")
	assert.NotContains(t, metrics, "Probe")
}
