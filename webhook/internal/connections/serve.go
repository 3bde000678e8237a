package connections

import (
	"context"
	"crypto/tls"
	"errors"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

const (
	// maxHeader comes to 8 KiB with what net/http allows on top. Short fields take many times their size in memory.
	maxHeader = 4 << 10
	// headerTimeout also bounds the TLS handshake.
	headerTimeout = 5 * time.Second
	// transferTimeout is for reading a request, and for answering it, unless the handler sets deadlines.
	transferTimeout = 10 * time.Second
	idleTimeout     = 90 * time.Second
)

// A Server answers HTTP/1.1 only. Over HTTP/2, each of Karmada's components would stay with one replica.
type Server struct {
	Handler http.Handler
	// TLS is nil for plain HTTP.
	TLS *tls.Config
	// Limit is the number of open connections.
	Limit int
	Log   *slog.Logger
}

// Serve runs until ctx ends, and then finishes the requests in flight.
func (s Server) Serve(ctx context.Context, tcp *net.TCPListener) error {
	var accepted net.Listener = newListener(tcp, s.Limit, s.Log)
	if s.TLS != nil {
		config := s.TLS.Clone()
		config.NextProtos = []string{"http/1.1"}
		accepted = tls.NewListener(accepted, config)
	}
	server := &http.Server{
		Handler: s.Handler, MaxHeaderBytes: maxHeader,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: transferTimeout, WriteTimeout: transferTimeout, IdleTimeout: idleTimeout,
		ConnContext: func(_ context.Context, c net.Conn) context.Context { return unwrap(c).ctx },
		ConnState:   func(c net.Conn, _ http.ConnState) { unwrap(c).touch() },
		ErrorLog:    log.New(&errorLog{log: s.Log, warnings: rate.Sometimes{First: 10, Interval: time.Second}}, "", 0),
	}
	finished := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(finished)
		patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), transferTimeout)
		defer cancel()
		if server.Shutdown(patience) != nil {
			_ = server.Close()
		}
	})
	if err := server.Serve(accepted); !errors.Is(err, http.ErrServerClosed) {
		stop()
		return errors.Join(err, server.Close())
	}
	<-finished
	return nil
}

func unwrap(c net.Conn) *connection {
	if secured, ok := c.(*tls.Conn); ok {
		c = secured.NetConn()
	}
	own, _ := c.(*connection) // The listener makes no others.
	return own
}

// An errorLog takes net/http's complaints, such as failed handshakes, of which a client can cause any number.
type errorLog struct {
	log      *slog.Logger
	warnings rate.Sometimes
}

func (e *errorLog) Write(line []byte) (int, error) {
	e.warnings.Do(func() { e.log.Warn("a connection failed", "error", strings.TrimSpace(string(line))) })
	return len(line), nil
}
