package webhook

import (
	"cmp"
	"time"

	"holdfast.dev/holdfast/lua"
)

const (
	// shortestAnswer fits the merge of the largest file some three times over.
	shortestAnswer = 2500 * time.Millisecond
	// longestAnswer is what a hook in Go may count on.
	longestAnswer = 8 * time.Second
	// transit is for the way to the server and back.
	transit = 500 * time.Millisecond
)

// answerTimeout is a request's deadline. It is as short as the hooks allow, because a server that
// hangs keeps workers waiting that all of Karmada's kinds share.
func (o *Options) answerTimeout() time.Duration {
	if len(o.Hooks) > 0 {
		return longestAnswer
	}
	script := cmp.Or(o.ScriptTimeout, lua.DefaultTimeout) * 5 / 2 // It may wait one and a half deadlines for its turn.
	return min(max(script, shortestAnswer), longestAnswer)
}

// timeoutSeconds is how long Karmada is told to wait. The deadline ends first, so that it gets the cause.
func (o *Options) timeoutSeconds() int32 {
	return int32((o.answerTimeout() + transit + time.Second - 1) / time.Second) //nolint:gosec // It is at most 9.
}
