package karmadatest

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
)

// A Meter stands between one client and an API server, and records that client's requests.
type Meter struct {
	// URL is on loopback, and needs no credentials.
	URL string

	mutex    sync.Mutex
	requests []string
}

// StartMeter runs a Meter until the test ends.
func StartMeter(t testing.TB, config *rest.Config) *Meter {
	t.Helper()
	target, err := url.Parse(config.Host)
	require.NoError(t, err)
	transport, err := rest.TransportFor(config)
	require.NoError(t, err)
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: transport, ErrorLog: log.New(io.Discard, "", 0),
	}
	m := new(Meter)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mutex.Lock()
		m.requests = append(m.requests, r.Method+" "+r.URL.RequestURI())
		m.mutex.Unlock()
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

// Requests returns those so far whose method and path, as in "GET /api", match a regular expression.
func (m *Meter) Requests(pattern string) []string {
	wanted := regexp.MustCompile(pattern)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(m.requests), func(request string) bool { return !wanted.MatchString(request) })
}
