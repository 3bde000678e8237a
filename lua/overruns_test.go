package lua

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
)

func TestTheBackOffDoublesAndEnds(t *testing.T) {
	var o overruns
	in, now := input{tree.NewString("a")}, time.Unix(0, 0)
	for _, backOff := range []time.Duration{1, 2, 4, 8, 16, 16} {
		require.NoError(t, o.refusal(in, now))
		require.Equal(t, time.Second, o.allowance(time.Second, now))
		err := o.note(in, errors.New("too long"), time.Second, time.Second, now)

		assert.Equal(t, 20*time.Millisecond, o.allowance(time.Second, now.Add(9*time.Second)))
		assert.NoError(t, o.refusal(input{tree.NewString("b")}, now))
		now = now.Add(backOff * time.Minute)
		assert.Equal(t, err, o.refusal(in, now.Add(-time.Second)))
	}
}

func TestAScriptThatRanOutOfTimeIsNotRunAgainForThatInput(t *testing.T) {
	var log bytes.Buffer
	set := NewSet(Options{Timeout: 500 * time.Millisecond, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	source := Source{Name: "s", Match: "names: ['*']", Code: `function Retain() print("entered") while true do end end`}
	require.NoError(t, set.Replace(t.Context(), []Source{source})[0].Err)
	retain := func(name string) error {
		o, err := interpreter.ParseObject([]byte(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"` + name + `"}}`))
		require.NoError(t, err)
		_, err = set.Retain(t.Context(), interpreter.RetainRequest{Desired: o, Observed: o})
		require.ErrorIs(t, err, context.DeadlineExceeded)
		return err
	}

	for range 3 {
		assert.ErrorContains(t, retain("a"), "ran longer than its 500ms; it is not tried again for 1m0s")
	}
	assert.Equal(t, 1, strings.Count(log.String(), "entered"))
	assert.ErrorContains(t, retain("b"), "ran longer than its 10ms, which is all that it gets")

	source.Code += " -- another version"
	set.Replace(t.Context(), []Source{source})
	log.Reset()
	assert.ErrorContains(t, retain("a"), "ran longer than its 500ms")
	assert.Contains(t, log.String(), "entered")
}
