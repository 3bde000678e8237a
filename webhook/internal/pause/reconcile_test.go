package pause_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kt "holdfast.dev/holdfast/internal/karmadatest"
	"holdfast.dev/holdfast/interpreter"
)

var reconcileCases = cases{
	"nothing is written without a pause": func(t *testing.T, f *fixture) {
		a := f.configMap(nowhere)
		f.reconcile(a)
		assert.Zero(t, f.syncs(a))
		assert.Equal(t, a.work, f.Read(t, a.work))
		assert.Empty(t, f.events())
	},
	"a resume wakes Karmada once for each state": func(t *testing.T, f *fixture) {
		a := f.configMap(inMember1, paused)
		f.patch(a.work, held)
		f.reconcile(a)
		assert.Zero(t, f.syncs(a))
		assert.Equal(t, a.work, f.Read(t, a.work))
		assert.Empty(t, f.events(), "no change waits")

		f.patch(a.template, resumed)
		f.reconcile(a)
		f.reconcile(a)
		assert.Equal(t, 1, f.syncs(a))
		f.patch(a.work, `spec: {suspendDispatching: true}`)
		f.reconcile(a)
		assert.Equal(t, 2, f.syncs(a))
	},
	"a pause that has just ended wakes Karmada again": func(t *testing.T, f *fixture) {
		a := f.configMap(inMember1)
		for _, until := range []time.Duration{time.Hour, -time.Hour} {
			f.patch(a.work, heldWith, `"until":"`+time.Now().Add(until).Format(time.RFC3339)+`"`)
			f.reconcile(a)
			assert.Equal(t, 1, f.syncs(a), until)
		}
		f.patch(a.work, heldWith, `"until":"`+time.Now().Format(time.RFC3339)+`"`)
		f.reconcile(a)
		assert.Equal(t, 2, f.syncs(a))
	},
	"a hook's pause wakes Karmada again": func(t *testing.T, f *fixture) {
		a := f.configMap(inMember1)
		f.patch(a.work, held)
		f.reconcile(a)
		f.patch(a.work, heldWith, `"byHook":true`)
		f.reconcile(a)
		assert.Equal(t, 2, f.syncs(a))
	},
	"a change that waits raises an Event": func(t *testing.T, f *fixture) {
		a := f.configMap(inMember1, paused)
		f.patch(a.work, heldWith, `"waiting":true`)
		f.reconcile(a)
		f.reconcile(a)
		assert.Equal(t, []string{"app ChangeHeld: A change for cluster member1 waits for the end of the pause"}, f.events())
	},
	"a held removal is marked until the resume": func(t *testing.T, f *fixture) {
		a := f.configMap(inMember1, paused)
		left := f.dispatch(a.template, "member2")
		f.reconcile(a)
		assert.Empty(t, f.removalMark(a.work))
		assert.JSONEq(t, `{"version":1,"reason":"ConfigMap/app is paused","waiting":true}`, f.removalMark(left))
		assert.Equal(t, "true", f.Read(t, left).GetLabels()["holdfast.dev/held"])
		assert.Equal(t, []string{"app RemovalHeld: Cluster member2 left the placement, but keeps its copy: " + appIsPaused}, f.events())
		assert.Zero(t, f.syncs(a))

		f.patch(a.template, resumed)
		f.reconcile(a)
		assert.Empty(t, f.removalMark(left))
		assert.Equal(t, 1, f.syncs(a))
	},
	"a held removal lets the pause, an opt-in and protection pass, and nothing else": func(t *testing.T, f *fixture) {
		a := f.configMap(inMember1+`, preserveResourcesOnDeletion: true`, `{metadata: {annotations: {holdfast.dev/retain: "true"}}, data: {level: debug}}`)
		f.dispatch(a.template, "member2")
		f.pausedByHook.Store(true)
		f.reconcile(a)
		work := f.Read(t, a.work)
		manifest := kt.Manifest(t, work)
		assert.Equal(t, "true", manifest.GetLabels()[interpreter.LabelPaused])
		assert.Equal(t, "true", manifest.GetAnnotations()[interpreter.AnnotationRetain])
		assert.Equal(t, map[string]string{"level": "info"}, kt.Data(manifest))
		assert.True(t, kt.Flag(work, "preserveResourcesOnDeletion"))

		f.fail(http.MethodPatch, "/works/", http.StatusInternalServerError)
		f.reconcile(a)
	},
	"a held removal adds no protection of its own": func(t *testing.T, f *fixture) {
		a := f.configMap(nowhere, paused)
		f.reconcile(a)
		assert.False(t, kt.Flag(f.Read(t, a.work), "preserveResourcesOnDeletion"))
	},
	"a Work that is gone meanwhile is no error": func(t *testing.T, f *fixture) {
		a := f.configMap(nowhere, paused)
		f.fail(http.MethodPatch, "/works/", http.StatusNotFound)
		f.reconcile(a)
		assert.Empty(t, f.events())
		f.fail(http.MethodGet, "/works/", http.StatusNotFound)
		f.reconcile(a)
	},
	"a mistake in the template is an error, and wakes nothing": func(t *testing.T, f *fixture) {
		a := f.configMap(inMember1, mistyped)
		f.patch(a.work, held)
		assert.ErrorContains(t, f.tryReconcile(a), "ture")
		f.dispatch(a.template, "member2")
		f.patch(a.template, `metadata: {labels: {work.karmada.io/paused: "true"}, annotations: {holdfast.dev/retain: sead}}`)
		assert.ErrorContains(t, f.tryReconcile(a), "sead")
		assert.Zero(t, f.syncs(a))
	},
	"what failed is done at the next try": func(t *testing.T, f *fixture) {
		a := f.configMap(nowhere, paused)
		failing := func(method, path string) {
			f.fail(method, path, http.StatusInternalServerError)
			require.Error(t, f.tryReconcile(a), "%s %s", method, path)
			f.fault.Store(nil)
		}
		failing(http.MethodGet, "/resourcebindings/")
		failing(http.MethodPatch, "/works/")
		failing(http.MethodGet, "/works/")
		failing(http.MethodPatch, "/works/")
		f.reconcile(a)
		assert.Contains(t, kt.Manifest(t, f.Read(t, a.work)).GetLabels(), interpreter.LabelPaused)

		f.patch(a.template, resumed)
		failing(http.MethodPatch, "/resourcebindings/")
		assert.NotEmpty(t, f.removalMark(a.work), "the mark stays until Karmada has been woken")
	},
}
