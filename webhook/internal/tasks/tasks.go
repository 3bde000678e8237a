// Package tasks runs a server's background work, and lets the server wait for its end.
package tasks

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
)

const (
	firstRetry, lastRetry = 250 * time.Millisecond, 30 * time.Second
	// minGap slows down two replicas that keep undoing each other's writes.
	minGap = 100 * time.Millisecond
)

// A Group is the goroutines of one server.
type Group struct {
	sync.WaitGroup
	Log *slog.Logger
}

// A Task is work that is done when it is triggered, and again after a failure.
type Task struct {
	// Name completes "cannot ...".
	Name string
	// Interval, if set, also has the work done that long after the last time.
	Interval time.Duration
	Do       func(context.Context) error
}

// Start runs a task from a workqueue until ctx ends. The trigger never blocks, and any number of
// triggers during a run cause one more run.
func (g *Group) Start(ctx context.Context, task Task) (trigger func()) {
	slowest := lastRetry
	if task.Interval > 0 {
		slowest = min(slowest, task.Interval)
	}
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](min(firstRetry, slowest), slowest))
	context.AfterFunc(ctx, queue.ShutDown)
	schedule := func() {
		if task.Interval > 0 {
			queue.AddAfter(task.Name, task.Interval)
		}
	}
	schedule()
	g.Go(func() {
		for {
			if _, closed := queue.Get(); closed || ctx.Err() != nil {
				return
			}
			if err := task.Do(ctx); err != nil && ctx.Err() == nil {
				g.Log.Warn("cannot "+task.Name+" yet", "error", err)
				queue.AddRateLimited(task.Name)
			} else {
				queue.Forget(task.Name)
				schedule()
			}
			Sleep(ctx, minGap)
			queue.Done(task.Name)
		}
	})
	return func() { queue.Add(task.Name) }
}

// Sleep waits for d, and reports false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
