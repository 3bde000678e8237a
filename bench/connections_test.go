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

// BenchmarkStalledConnections has a client open one connection after another to each port for 15 s, and
// stall in all of them. Meanwhile another address asks for Retain and readiness, on new connections.
func BenchmarkStalledConnections(b *testing.B) {
	const start = "POST /interpret HTTP/1.1\r\nHost: h\r\nContent-Length: 16000000\r\n"
	var fields strings.Builder
	for i := int64(0); fields.Len() < 7900; i++ {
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
			ctx, stop := context.WithTimeout(b.Context(), 15*time.Second)
			defer stop()
			var clients sync.WaitGroup
			var sent atomic.Int64
			for range 4 {
				clients.Go(func() {
					for ctx.Err() == nil {
						for _, url := range []string{p.URL, p.OpsURL} {
							if connection, err := connect(ctx, url, config); err == nil {
								sent.Add(1)
								clients.Go(func() { stall(ctx, connection, text) })
							}
						}
					}
				})
			}
			object := kt.YAML(b, `{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {file: %q}}`, file("app", 64<<10))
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

func connect(ctx context.Context, url string, config *tls.Config) (net.Conn, error) {
	scheme, address, _ := strings.Cut(url, "://")
	dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2)}}
	if scheme == "https" {
		return (&tls.Dialer{NetDialer: dialer, Config: config}).DialContext(ctx, "tcp", address)
	}
	return dialer.DialContext(ctx, "tcp", address)
}

// stall sends text and waits to be cut off.
func stall(ctx context.Context, connection net.Conn, text []byte) {
	defer connection.Close()
	deadline, _ := ctx.Deadline()
	_ = connection.SetDeadline(deadline)
	_, _ = connection.Write(text)
	_, _ = io.Copy(io.Discard, connection)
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
