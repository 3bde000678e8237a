package connections

import (
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhichConnectionGoes(t *testing.T) {
	const agent, greedy = "192.0.2.1", "192.0.2.2"
	type client struct {
		source    string
		isWorking bool
	}
	for name, test := range map[string]struct {
		arrivals []client
		goes     int
	}{
		"the one that has waited longest":       {[]client{{agent, false}, {agent, false}, {agent, false}, {agent, false}}, 0},
		"not one that is being answered":        {[]client{{agent, true}, {agent, false}, {agent, false}, {agent, false}}, 1},
		"the new one, if all are answered":      {[]client{{agent, true}, {agent, true}, {agent, true}, {agent, false}}, 3},
		"one of the client with the most":       {[]client{{agent, false}, {greedy, false}, {greedy, false}, {greedy, false}}, 1},
		"even if that client keeps them all on": {[]client{{greedy, true}, {greedy, true}, {greedy, true}, {agent, false}}, 0},
	} {
		l := newListener(nil, 3, nil)
		var all []*connection
		var surplus *connection
		for _, arrival := range test.arrivals {
			require.Nil(t, surplus, name)
			c := &connection{listener: l, source: netip.MustParseAddr(arrival.source)}
			c.touch()
			c.isWorking.Store(arrival.isWorking)
			all, surplus = append(all, c), l.add(c)
		}
		assert.Same(t, all[test.goes], surplus, name)
	}
}

func TestARequestEndsWithItsConnection(t *testing.T) {
	tcp, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	began, ended := make(chan struct{}), make(chan struct{})
	server := Server{Limit: 1, Log: slog.New(slog.DiscardHandler), Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		close(began)
		<-r.Context().Done()
		close(ended)
	})}
	go server.Serve(t.Context(), tcp) //nolint:errcheck // It runs until the test ends.

	first, err := net.Dial("tcp", tcp.Addr().String())
	require.NoError(t, err)
	defer first.Close()
	_, err = first.Write([]byte("POST / HTTP/1.1\r\nHost: h\r\nContent-Length: 9\r\n\r\n"))
	require.NoError(t, err)
	<-began
	second, err := net.Dial("tcp", tcp.Addr().String())
	require.NoError(t, err)
	defer second.Close()
	<-ended
}
