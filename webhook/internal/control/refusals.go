package control

import (
	"context"

	"k8s.io/client-go/tools/cache"

	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
	"holdfast.dev/holdfast/webhook/internal/refusals"
)

func (p *Plane) watchRefusals(alive context.Context) (err error) {
	if p.refusals, err = refusals.NewReporter(p.client, p.index, p.Log); err != nil {
		return err
	}
	p.Tasks.Go(func() {
		cache.WaitForCacheSync(alive.Done(), p.index.Synced)
		p.refusals.Run(alive)
	})
	return nil
}

// Retained takes note of how Retain has answered a request that has come from Karmada.
func (p *Plane) Retained(manifest interpreter.Object, err error) { p.refusals.Retained(manifest, err) }

// Admitted takes note of how admission has answered the write of a Work.
func (p *Plane) Admitted(stored, incoming tree.Value, err error) {
	p.refusals.Admitted(stored, incoming, err)
}
