package pause_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast.dev/holdfast/internal/karmada"
	kt "holdfast.dev/holdfast/internal/karmadatest"
)

func (f *fixture) awaitSync(a app) {
	f.t.Helper()
	kt.Eventually(f.t, func(c *assert.CollectT) { assert.Positive(c, f.syncs(a)) })
}

func (f *fixture) awaitRemovalMark(work kt.Object) {
	f.t.Helper()
	kt.Eventually(f.t, func(c *assert.CollectT) { assert.NotEmpty(c, f.removalMark(work)) })
}

var runCases = cases{
	"the leader finds a resume that changes no Work": func(t *testing.T, f *fixture) {
		a := f.configMap(inMember1, paused)
		f.patch(a.work, heldWith, `"waiting":true`)
		f.leader.Store(true)
		f.start(f.reconciler.Run)
		kt.Eventually(t, func(c *assert.CollectT) { assert.NotEmpty(c, f.Events(t, f.namespace)) })
		f.patch(a.template, resumed)
		f.awaitSync(a)
	},
	"a follower marks what it refused, and does nothing else": func(t *testing.T, f *fixture) {
		routine, refused := f.pod(``, nowhere, paused), f.configMap(nowhere, paused)
		f.patch(routine.work, held)
		require.NotEmpty(t, f.refusal(routine.work), "a dry run")
		_, err := f.reconciler.Deletion(t.Context(), deletion(t, refused.work, false))
		require.NoError(t, err)
		f.start(f.reconciler.Run)
		f.awaitRemovalMark(refused.work)
		assert.Empty(t, f.removalMark(routine.work))
	},
	"a follower wakes Karmada when a pause runs out": func(t *testing.T, f *fixture) {
		a := f.configMap(inMember1)
		until := time.Now().Add(500 * time.Millisecond)
		f.patch(a.work, heldWith, `"until":"`+until.Format(time.RFC3339Nano)+`"`)
		f.start(f.reconciler.Run)
		f.awaitSync(a)
		assert.False(t, time.Now().Before(until))
	},
	"a parent's release frees its dependency at once": func(t *testing.T, f *fixture) {
		parent, a := f.pod(usesApp, withDeps), f.configMap(onlyDependency)
		f.patch(parent.work, held)
		f.patch(a.work, `metadata: {annotations: {holdfast.dev/removal-held: '{"version":1,"reason":"Pod/%s/web is held and still needs it","waiting":true}'}}`, f.namespace)
		f.sync()
		f.leader.Store(true)
		f.start(f.reconciler.Run)
		f.awaitSync(a)
		f.patch(parent.work, `metadata: {annotations: {holdfast.dev/held: null}}`)
		kt.Eventually(t, func(c *assert.CollectT) { assert.Empty(c, f.removalMark(a.work)) })
	},
	"a held parent's dependency is marked as needed until the resume": func(t *testing.T, f *fixture) {
		parent := f.pod(usesApp, withDeps, paused)
		a := f.configMap(`requiredBy: [{namespace: ` + f.namespace + `, name: web-pod, clusters: [{name: member1}]}]`)
		awaitNeeded := func(want string) {
			kt.Eventually(t, func(c *assert.CollectT) {
				assert.Equal(c, want, f.Read(t, a.work).GetAnnotations()[karmada.AnnotationNeeded])
			})
		}
		f.leader.Store(true)
		f.start(f.reconciler.Run)
		f.write(parent, "member1", none)
		awaitNeeded("true")
		f.patch(parent.template, resumed)
		f.write(parent, "member1", none)
		awaitNeeded("")
	},
	"no request is made at rest": func(t *testing.T, f *fixture) {
		a := f.configMap(inMember1, paused, debug)
		f.write(a, "member1", none)
		left := f.dispatch(a.template, "member2")
		f.leader.Store(true)
		f.start(f.reconciler.Run)
		f.awaitRemovalMark(left)
		kt.Eventually(t, func(c *assert.CollectT) {
			f.takeRequests()
			time.Sleep(3500 * time.Millisecond) // Longer than any retry that a reconcile asks for.
			assert.Empty(c, f.takeRequests())
		})
	},
	"a failure is logged and tried again": func(t *testing.T, f *fixture) {
		a := f.configMap(nowhere, paused)
		f.sync()
		f.fail(http.MethodPatch, "/works/", http.StatusInternalServerError)
		f.start(f.reconciler.Run)
		_, err := f.reconciler.Deletion(t.Context(), deletion(t, a.work, false))
		require.NoError(t, err)
		kt.Eventually(t, func(c *assert.CollectT) { assert.Contains(c, f.logs.String(), "cannot follow a pause") })
		f.fault.Store(nil)
		f.awaitRemovalMark(a.work)
	},
}
