package tasks_test

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"holdfast.dev/holdfast/webhook/internal/tasks"
)

func TestATaskRunsWhenTriggeredAndUntilItSucceeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		group := tasks.Group{Log: slog.New(slog.DiscardHandler)}
		var runs, ticks atomic.Int32
		trigger := group.Start(ctx, tasks.Task{Name: "work", Do: func(context.Context) error {
			if runs.Add(1) < 3 {
				return errors.New("not yet")
			}
			return nil
		}})
		group.Start(ctx, tasks.Task{Name: "tick", Interval: 25 * time.Minute, Do: func(context.Context) error {
			ticks.Add(1)
			return nil
		}})
		time.Sleep(time.Hour)
		assert.Zero(t, runs.Load())
		assert.EqualValues(t, 2, ticks.Load())

		trigger()
		time.Sleep(time.Hour)
		assert.EqualValues(t, 3, runs.Load())
		cancel()
		group.Wait()
	})
}
