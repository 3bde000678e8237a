//go:build e2e

package e2e

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	kt "holdfast.dev/holdfast/internal/karmadatest"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/webhook"
)

// withMeteredServer runs a part of a story with a server in this process, whose requests to Karmada are recorded.
func (s story) withMeteredServer(hooks []interpreter.Hook, part func(*kt.Meter)) {
	s.withoutServer(func() {
		meter := kt.StartMeter(s.T, hub.config)
		custom := kt.Start(s.T, webhook.Options{Karmada: &rest.Config{Host: meter.URL}, Listen: listenAddress(), URL: serverURL(), Hooks: hooks})
		defer func() { require.NoError(s, custom.Stop()) }()
		part(meter)
	})
}

func TestAHookWhoseEndKeepsMovingCausesNoWriteLoop(t *testing.T) {
	s := beginAlone(t)
	app, _ := s.delivered("", "", member1)
	sliding := interpreter.PausedFunc(func(_ context.Context, o interpreter.Object) (interpreter.Pause, error) {
		return interpreter.Pause{Paused: o.Namespace() == s.namespace, Until: time.Now().Add(time.Minute)}, nil
	})
	hooks := []interpreter.Hook{{Name: "sliding", Kinds: []schema.GroupVersionKind{{Version: "v1", Kind: "ConfigMap"}}, Paused: sliding}}
	s.withMeteredServer(hooks, func(meter *kt.Meter) {
		s.eventually(func(c *assert.CollectT) { assert.True(c, s.isHeld(member1, app)) })
		s.patch(hub, app, `data: {pool: "20"}`)
		s.sees("ChangeHeld", member1.name)
		s.keeps(member1, app, pool("10"))

		before := len(meter.Requests("^(PATCH|PUT) /apis/work"))
		time.Sleep(10 * time.Second)
		writes := len(meter.Requests("^(PATCH|PUT) /apis/work")) - before
		t.Logf("%d writes of Works and bindings in 10 s", writes)
		assert.LessOrEqual(t, writes, 3)
	})
	s.gets(member1, app, pool("20"))
}
