package control

import (
	"context"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/client-go/tools/cache"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/webhook/internal/tasks"
)

// warmUp is how long an API server that has come back may refuse what it will allow: it answers
// before it has loaded its roles and CRDs.
const warmUp = 15 * time.Second

// patiently returns a step of the start that is repeated while Karmada's API server is away. A replica
// that exited instead would be restarted up to five minutes after the API server is back.
func (p *Plane) patiently(ctx context.Context, step func(context.Context) error) func() error {
	return func() error {
		warnings := rate.Sometimes{Interval: 30 * time.Second}
		for {
			err := step(ctx)
			if err == nil || ctx.Err() != nil {
				return err
			}
			if karmada.IsAway(err) {
				p.lastAway = time.Now()
			} else if time.Since(p.lastAway) > warmUp {
				return err
			}
			warnings.Do(func() { p.Log.Warn("waiting for Karmada's API server", "error", err) })
			if !tasks.Sleep(ctx, time.Second) {
				return err
			}
		}
	}
}

// awaitSync has no time limit. A large fleet may take minutes to list, and would take as long after a restart.
func (p *Plane) awaitSync(ctx context.Context, what string, synced cache.InformerSynced) error {
	const round = 10 * time.Second
	for start := time.Now(); ; {
		waiting, cancel := context.WithTimeout(ctx, round)
		isSynced := cache.WaitForCacheSync(waiting.Done(), synced)
		cancel()
		if isSynced {
			return nil
		}
		if err := p.patiently(ctx, p.client.Check)(); err != nil {
			return err
		}
		p.Log.Info("waiting for Karmada to list its "+what, "waited", time.Since(start).Round(time.Second).String())
	}
}
