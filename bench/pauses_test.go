package bench

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"holdfast.dev/holdfast/internal/karmada"
	kt "holdfast.dev/holdfast/internal/karmadatest"
)

// A meter stands between the program and an API server, and counts requests.
type meter struct {
	kubeconfig string
	// objects counts those about templates, bindings and Works.
	all, objects atomic.Int64
}

func startMeter(b *testing.B, api *kt.APIServer) *meter {
	target, err := url.Parse(api.Config.Host)
	require.NoError(b, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(api.Config)
	require.NoError(b, err)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	m := &meter{kubeconfig: filepath.Join(b.TempDir(), "kubeconfig")}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.all.Add(1)
		if strings.Contains(r.URL.Path, "/namespaces/shop/") || strings.Contains(r.URL.Path, "/work.karmada.io/") {
			m.objects.Add(1)
		}
		proxy.ServeHTTP(w, r)
	}))
	b.Cleanup(server.Close)
	require.NoError(b, os.WriteFile(m.kubeconfig, kt.JSON(b, kt.YAML(b, `{apiVersion: v1, kind: Config, current-context: meter,
		clusters: [{name: meter, cluster: {server: %q}}], contexts: [{name: meter, context: {cluster: meter}}]}`, server.URL)), 0o600))
	return m
}

// BenchmarkPauses measures what many paused objects cost at rest, and how soon the server notices that
// one has lost its label. No Karmada runs, as under a Lazy policy none would react.
func BenchmarkPauses(b *testing.B) {
	const (
		objects, resumes = 2000, 10
		// atRest is longer than the 30 s at which the server reads what it cannot watch.
		atRest = 35 * time.Second
	)
	api := kt.StartKarmada(b)
	requests := startMeter(b, api)
	p := startProgram(b, "--karmada-kubeconfig", requests.kubeconfig)
	api.AwaitAdmission(b)

	templates, bindings := make([]kt.Object, objects), make([]kt.Object, objects)
	var group errgroup.Group
	group.SetLimit(8)
	for i := range objects {
		group.Go(func() error {
			templates[i] = api.Create(b, `{apiVersion: v1, kind: ConfigMap, data: {level: info},
				metadata: {namespace: shop, name: app-%d, labels: {work.karmada.io/paused: "true"}}}`, i)
			bindings[i] = api.Bind(b, templates[i], `clusters: [{name: member1}], placement: {}`)
			work, err := api.Dispatch(b, templates[i], "member1")
			assert.Contains(b, work.GetLabels(), karmada.LabelHeld)
			return err
		})
	}
	require.NoError(b, group.Wait())

	// The server first works through the new Works. One that never comes to rest is measured as it is.
	for before, end := int64(-1), time.Now().Add(5*time.Minute); before != requests.objects.Load() && time.Now().Before(end); time.Sleep(3 * time.Second) {
		before = requests.objects.Load()
	}
	all, aboutObjects := requests.all.Load(), requests.objects.Load()
	time.Sleep(atRest)
	b.ReportMetric(float64(requests.all.Load()-all)/atRest.Seconds(), "requests/s-at-rest")
	b.ReportMetric(float64(requests.objects.Load()-aboutObjects)/atRest.Seconds(), "object-requests/s-at-rest")

	// The server wakes Karmada by changing the spec of the binding.
	var delays []float64
	for i := 0; i < objects; i += objects / resumes {
		generation, start := api.Read(b, bindings[i]).GetGeneration(), time.Now()
		api.Patch(b, templates[i], `metadata: {labels: null}`)
		require.Eventually(b, func() bool { return api.Read(b, bindings[i]).GetGeneration() > generation }, 5*time.Minute, 10*time.Millisecond)
		delays = append(delays, time.Since(start).Seconds())
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(slices.Max(delays), "s-to-notice-at-worst")
	b.ReportMetric(p.mebibytes(b, "VmRSS"), "MiB")
}
