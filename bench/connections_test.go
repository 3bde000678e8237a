package bench

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	kt "holdfast.dev/holdfast/internal/karmadatest"
)

// BenchmarkStalledConnections has 2,000 clients stall on each port for 8 s, and connect again when they
// are cut off. Meanwhile Retain and the readiness probe are asked, on new connections.
func BenchmarkStalledConnections(b *testing.B) {
	const start = "POST /interpret HTTP/1.1\r\nHost: h\r\nContent-Length: 16000000\r\n"
	var fields strings.Builder
	for i := int64(0); fields.Len() < 11<<10; i++ {
		fields.WriteString(strconv.FormatInt(i, 36) + ":\n")
	}
	for name, text := range map[string]string{
		"in-a-header-of-1MB":     start + "Padding: " + strings.Repeat("x", 1e6),
		"in-many-short-headers":  start + fields.String(),
		"in-a-body-behind-those": start + fields.String() + "\r\n" + strings.Repeat(" ", 300<<10),
	} {
		b.Run(name, func(b *testing.B) {
			p, text := startProgram(b), []byte(text)
			config := p.Client.Transport.(*http.Transport).TLSClientConfig.Clone()
			config.ServerName, config.CurvePreferences = "localhost", []tls.CurveID{tls.X25519}
			ctx, stop := context.WithTimeout(b.Context(), 8*time.Second)
			defer stop()
			var clients sync.WaitGroup
			var sent atomic.Int64
			for i := range 2000 {
				for _, url := range []string{p.URL, p.OpsURL} {
					clients.Go(func() {
						for time.Sleep(time.Duration(i) * 2 * time.Millisecond); ctx.Err() == nil; time.Sleep(3 * time.Second) {
							if stall(ctx, url, config, text) {
								sent.Add(1)
							}
						}
					})
				}
			}
			object := kt.YAML(b, `{apiVersion: v1, kind: ConfigMap, metadata: {name: app}}`)
			retain := string(kt.InterpretBody(b, "Retain", object, object))
			p.Client.Timeout = 3 * time.Second
			var asked, failed float64
			for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
				p.Client.CloseIdleConnections()
				asked += 2
				failed += failure(p.Client.Post(p.URL+"/interpret", "application/json", strings.NewReader(retain))) + failure(p.Client.Get(p.OpsURL+"/readyz"))
			}
			clients.Wait()
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(p.mebibytes(b, "VmHWM"), "peak-MiB")
			b.ReportMetric(float64(sent.Load()), "connections")
			b.ReportMetric(asked, "asked")
			b.ReportMetric(failed, "failed")
		})
	}
}

// stall sends text and waits to be cut off. It reports whether it got as far as sending.
func stall(ctx context.Context, url string, config *tls.Config, text []byte) bool {
	scheme, address, _ := strings.Cut(url, "://")
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return false
	}
	defer connection.Close()
	deadline, _ := ctx.Deadline()
	_ = connection.SetDeadline(deadline)
	if scheme == "https" {
		connection = tls.Client(connection, config)
	}
	written, _ := connection.Write(text)
	_, _ = io.Copy(io.Discard, connection)
	return written > 0
}

func failure(response *http.Response, err error) float64 {
	if err != nil {
		return 1
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); string(body) != "ok" && !strings.Contains(string(body), `"successful":true`) {
		return 1
	}
	return 0
}
