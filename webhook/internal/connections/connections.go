// Package connections serves HTTP on a bounded number of connections. A new one is never kept
// waiting: at the limit, one that is idle or stalled is closed for it.
package connections

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

type listener struct {
	*net.TCPListener
	limit    int
	log      *slog.Logger
	warnings rate.Sometimes
	// clock orders what happens to the connections.
	clock atomic.Uint64

	mutex    sync.Mutex
	open     map[*connection]struct{}
	bySource map[netip.Addr]int
}

func newListener(tcp *net.TCPListener, limit int, log *slog.Logger) *listener {
	return &listener{
		TCPListener: tcp, limit: limit, log: log, warnings: rate.Sometimes{Interval: time.Minute},
		open: map[*connection]struct{}{}, bySource: map[netip.Addr]int{},
	}
}

type connection struct {
	*net.TCPConn
	listener *listener
	source   netip.Addr
	// ctx is that of its requests. It ends with the connection, so that their memory is freed too.
	ctx    context.Context
	cancel context.CancelFunc
	// since is when it began to wait for its client. Single bytes do not renew it.
	since     atomic.Uint64
	isWorking atomic.Bool
}

type contextKey struct{}

func (l *listener) Accept() (net.Conn, error) {
	tcp, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	remote, _ := tcp.RemoteAddr().(*net.TCPAddr)
	c := &connection{TCPConn: tcp, listener: l, source: remote.AddrPort().Addr()}
	c.ctx, c.cancel = context.WithCancel(context.WithValue(context.Background(), contextKey{}, c))
	c.touch()
	if surplus := l.add(c); surplus != nil {
		_ = surplus.Close()
		l.warnings.Do(func() {
			l.log.Warn("too many connections; those of the client with the most are closed for new ones",
				"address", l.Addr().String(), "limit", l.limit, "client", surplus.source.String())
		})
	}
	return c, nil
}

// add returns the connection that must go for the new one, if any. That can be the new one itself.
func (l *listener) add(c *connection) (surplus *connection) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.open[c] = struct{}{}
	l.bySource[c.source]++
	if len(l.open) <= l.limit {
		return nil
	}
	surplus = c
	for other := range l.open {
		if l.goesBefore(other, surplus) {
			surplus = other
		}
	}
	return surplus
}

// goesBefore looks at the source first, so that no client displaces one that has fewer connections.
func (l *listener) goesBefore(a, b *connection) bool {
	if a.source != b.source && l.bySource[a.source] != l.bySource[b.source] {
		return l.bySource[a.source] > l.bySource[b.source]
	}
	if isWorking := b.isWorking.Load(); a.isWorking.Load() != isWorking {
		return isWorking
	}
	return a.since.Load() < b.since.Load()
}

func (c *connection) touch() { c.since.Store(c.listener.clock.Add(1)) }

func (c *connection) Close() error {
	l := c.listener
	l.mutex.Lock()
	if _, isOpen := l.open[c]; isOpen {
		delete(l.open, c)
		if l.bySource[c.source]--; l.bySource[c.source] == 0 {
			delete(l.bySource, c.source)
		}
	}
	l.mutex.Unlock()
	c.cancel()
	return c.TCPConn.Close()
}

// SetWorking says whether a request's client is waiting for the server. While it is, the client's
// other connections are closed first.
func SetWorking(r *http.Request, isWorking bool) {
	if c, ok := r.Context().Value(contextKey{}).(*connection); ok {
		c.touch()
		c.isWorking.Store(isWorking)
	}
}
