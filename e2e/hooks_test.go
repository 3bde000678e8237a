//go:build e2e

package e2e

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"

	kt "holdfast.dev/holdfast/internal/karmadatest"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/webhook"
)

func TestAHookWhoseEndKeepsMovingCausesNoWriteLoop(t *testing.T) {
	s := beginAlone(t)
	app, _ := s.delivered("", "", member1)
	sliding := interpreter.PausedFunc(func(_ context.Context, o interpreter.Object) (interpreter.Pause, error) {
		return interpreter.Pause{Paused: o.Namespace() == s.namespace, Until: time.Now().Add(time.Minute)}, nil
	})
	s.withoutServer(func() {
		custom := kt.Start(t, webhook.Options{Karmada: hub.config, Listen: listenAddress(), URL: serverURL(), Hooks: []interpreter.Hook{
			{Name: "sliding", Kinds: []schema.GroupVersionKind{{Version: "v1", Kind: "ConfigMap"}}, Paused: sliding},
		}})
		defer func() { require.NoError(t, custom.Stop()) }()
		s.eventually(func(c *assert.CollectT) { assert.True(c, s.isHeld(member1, app)) })
		s.patch(hub, app, `data: {pool: "20"}`)
		s.sees("ChangeHeld", member1.name)
		s.keeps(member1, app, pool("10"))

		before := s.requests("works", "PATCH|PUT")
		time.Sleep(10 * time.Second)
		writes := s.requests("works", "PATCH|PUT") - before
		t.Logf("%.0f writes of Works in 10 s", writes)
		assert.LessOrEqual(t, writes, 3.0)
	})
	s.gets(member1, app, pool("20"))
}
