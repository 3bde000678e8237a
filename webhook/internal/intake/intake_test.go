package intake

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// read sends a body without announcing its length.
func read(in *Intake, size int) (*Body, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	return in.Read(ctx, httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", io.MultiReader(strings.NewReader(strings.Repeat("x", size)))))
}

func TestLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := New()
		_, err := read(in, MaxBody+1)
		require.ErrorIs(t, err, ErrTooLarge)

		largest, err := read(in, MaxBody)
		require.NoError(t, err)
		require.Equal(t, MaxBody, strings.Count(string(largest.Bytes), "x"))
		_, err = read(in, maxInFlight/2-1)
		require.NoError(t, err, "one body does not stop all others")
		_, err = read(in, 1<<20)
		require.ErrorIs(t, err, ErrBusy)
		_, err = read(in, smallBody)
		require.NoError(t, err, "a small body never waits")

		largest.Release()
		largest.Release()
		_, err = read(in, MaxBody)
		require.NoError(t, err, "the next one works")
	})
}

func TestOneAddressLeavesRoomForOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := New()
		stalled, end := io.Pipe()
		for range 300 {
			request := httptest.NewRequest(http.MethodPost, "/", io.MultiReader(strings.NewReader(strings.Repeat("x", 2*smallBody)), stalled))
			request.RemoteAddr = "192.0.2.9:1"
			go in.Read(t.Context(), httptest.NewRecorder(), request) //nolint:errcheck // It is cut short below.
		}
		synctest.Wait()
		body, err := read(in, 2*smallBody)
		end.CloseWithError(io.ErrUnexpectedEOF)
		require.NoError(t, err)
		body.Release()
		synctest.Wait()
		require.Empty(t, in.tiers[1].slots.shares)
	})
}
