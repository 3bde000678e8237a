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
