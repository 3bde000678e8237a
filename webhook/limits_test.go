package webhook_test

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kt "holdfast.dev/holdfast/internal/karmadatest"
	"holdfast.dev/holdfast/webhook"
)

// begin sends the start of a request that announces a length, and leaves the connection open.
func begin(t *testing.T, server *kt.Server, announced, sent int) *tls.Conn {
	connection, err := tls.Dial("tcp", strings.TrimPrefix(server.URL, "https://"), server.Client.Transport.(*http.Transport).TLSClientConfig.Clone())
	require.NoError(t, err)
	t.Cleanup(func() { _ = connection.Close() })
	_, err = fmt.Fprintf(connection, "POST /interpret HTTP/1.1\r\nHost: h\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", announced, strings.Repeat(" ", sent))
	require.NoError(t, err)
	return connection
}

func answerOn(t *testing.T, connection *tls.Conn) string {
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(body)
}

func TestStalledClientsStarveNobody(t *testing.T) {
	server := kt.Start(t, webhook.Options{})
	assert.Contains(t, answerOn(t, begin(t, server, 19<<20, 0)), "larger than 18939904 bytes")

	var stalled []*tls.Conn
	for range 100 {
		stalled = append(stalled, begin(t, server, 18<<20, 100))
	}
	large := strings.Repeat(" ", 2<<20) + string(recorded(t, "retain"))
	assert.True(t, server.Post(t, "/interpret", []byte(large)).Successful)
	for _, connection := range stalled {
		assert.Contains(t, answerOn(t, connection), "cut short after 100 bytes")
	}
}

// A request can be sent by anyone. Without a stored Work's random IDs it must do nothing on Karmada.
func TestAStrangersRequestLearnsAndChangesNothing(t *testing.T) {
	t.Parallel()
	api := kt.StartKarmada(t)
	var lookUps atomic.Int32
	config := rest.CopyConfig(api.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if strings.Contains(r.URL.Path, "/namespaces/shop/") || strings.Contains(r.URL.Path, "/namespaces/karmada-es-") && r.Method != http.MethodGet {
				lookUps.Add(1)
			}
			return next.RoundTrip(r)
		})
	})
	server := kt.Start(t, webhook.Options{Karmada: config})
	template := api.Create(t, configMap, "app", "")
	api.Bind(t, template, "clusters: [{name: member1}]")
	forged := kt.Merged(t, api.MustDispatch(t, template, "member1"), `metadata: {uid: guessed}`)
	api.Patch(t, template, `metadata: {%s, annotations: {holdfast.dev/pause-reason: confidential}}`, paused)
	api.MustDispatch(t, template, "member1")
	for settled := false; !settled; settled = lookUps.Swap(0) == 0 { // The leader has its own look at a new pause.
		time.Sleep(2 * time.Second)
	}

	var refused atomic.Int32
	var flood sync.WaitGroup
	for range 8 {
		flood.Go(func() {
			for range 25 {
				if answer := server.Post(t, "/admit", kt.AdmitBody(t, forged, nil)); !answer.Allowed {
					assert.Contains(t, answer.Status.Message, "too many requests")
					refused.Add(1)
				}
			}
		})
	}
	flood.Wait()
	assert.Positive(t, refused.Load(), "look-ups are rationed")

	p := delivered(t, server, optIn+`, data: {level: info}`)
	p.Edit(t, `data: {level: debug}`)
	p.Template = kt.Merged(t, p.Template, `data: {level: warn}`)
	require.NoError(t, p.Bind(t))
	_, err := server.Retain(t, kt.Merged(t, kt.Manifest(t, p.Work), `metadata: {labels: {work.karmada.io/permanent-id: guessed}}`), p.Copy)
	require.NoError(t, err)
	require.Contains(t, server.Logs.String(), "Conflict in cluster")
	assert.Never(t, func() bool { return lookUps.Load() > 0 }, 300*time.Millisecond, 50*time.Millisecond, "no template or binding is read, and nothing written")

	_, err = p.Execute(t)
	require.NoError(t, err)
	kt.Eventually(t, func(c *assert.CollectT) { assert.Len(c, api.Events(t, "shop"), 1, "the right ID raises the Event") })
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }
