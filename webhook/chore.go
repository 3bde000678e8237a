package webhook

import (
	"context"
	"log/slog"
	"time"
)

// A chore is background work that is done when asked for, and again after a failure.
type chore struct {
	name  string
	asked chan struct{}
}

func newChore(name string) *chore {
	return &chore{name: name, asked: make(chan struct{}, 1)}
}

// ask never blocks. Requests that arrive during a run cause one more.
func (c *chore) ask() {
	select {
	case c.asked <- struct{}{}:
	default:
	}
}

// run works until ctx ends. With an interval it also works unasked.
func (c *chore) run(ctx context.Context, interval time.Duration, log *slog.Logger, do func(context.Context) error) {
	// breather slows down two writers that keep undoing each other's work.
	const firstRetry, lastRetry, breather = 250 * time.Millisecond, 30 * time.Second, 100 * time.Millisecond
	wait, retry := interval, firstRetry
	for {
		var due <-chan time.Time
		if wait > 0 {
			due = time.After(wait)
		}
		select {
		case <-ctx.Done():
			return
		case <-c.asked:
		case <-due:
		}
		if err := do(ctx); err == nil || ctx.Err() != nil {
			wait, retry = interval, firstRetry
		} else {
			log.Warn("cannot "+c.name+" yet", "error", err)
			wait, retry = retry, min(2*retry, lastRetry)
			if interval > 0 {
				wait = min(wait, interval)
			}
		}
		time.Sleep(breather)
	}
}
