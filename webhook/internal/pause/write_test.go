package pause_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast.dev/holdfast/internal/karmada"
	kt "holdfast.dev/holdfast/internal/karmadatest"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/webhook/internal/pause"
)

func pausedWork(t *testing.T) kt.Object {
	template := kt.YAML(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: shop}}`)
	return kt.Work(t, kt.Merged(t, template, paused), "member1", nil)
}

func TestOnlyALiveWorkWithABindingIsPaused(t *testing.T) {
	for patch, want := range map[string]bool{
		`{}`: true,
		`metadata: {annotations: {resourcebinding.karmada.io/name: null, clusterresourcebinding.karmada.io/name: app}}`: true,
		`metadata: {annotations: null}`:                         false,
		`metadata: {deletionTimestamp: "2030-01-01T00:00:00Z"}`: false,
		`spec: {workload: null}`:                                false,
	} {
		_, got, err := pause.Of(t.Context(), interpreter.Builtin{}, value(t, kt.Merged(t, pausedWork(t), "%s", patch)))
		require.NoError(t, err)
		assert.Equal(t, want, got.Paused, patch)
	}
}

func TestAWorkWithAnUnreadableMarkIsNewOnlyIfSuspended(t *testing.T) {
	incoming := value(t, pausedWork(t))
	manifest, p, err := pause.Of(t.Context(), interpreter.Builtin{}, incoming)
	require.NoError(t, err)
	for suspended, want := range map[bool]string{true: `{"version":1,"waiting":true,"new":true}`, false: `{"version":1}`} {
		stored := kt.Merged(t, pausedWork(t), `{metadata: {annotations: {holdfast.dev/held: garbled}}, spec: {suspendDispatching: %t}}`, suspended)
		work, err := pause.Hold(t.Context(), value(t, stored), incoming, manifest, p)
		require.NoError(t, err)
		assert.JSONEq(t, want, work.Get("metadata", "annotations", karmada.AnnotationHeld).Text())
		assert.Equal(t, suspended, work.Get("spec", "suspendDispatching").IsTrue())
	}
}

func TestAHeldWorkKeepsTheStoredManifest(t *testing.T) {
	stored := pausedWork(t)
	incoming := value(t, kt.Work(t, kt.Merged(t, kt.Manifest(t, stored), `data: {level: debug}`), "member1", stored))
	manifest, p, err := pause.Of(t.Context(), interpreter.Builtin{}, incoming)
	require.NoError(t, err)
	work, err := pause.Hold(t.Context(), value(t, stored), incoming, manifest, p)
	require.NoError(t, err)
	kept := work.Get("spec", "workload", "manifests", "0")
	assert.Equal(t, "app", kept.Get("metadata", "name").Text())
	assert.False(t, kept.Get("data").Exists())
}

func TestReleaseLeavesTheLabelOfAHeldRemoval(t *testing.T) {
	work := kt.Merged(t, kt.Merged(t, pausedWork(t), held), `metadata: {labels: {holdfast.dev/held: "true"}}`)
	for patch, labelled := range map[string]bool{`{}`: false, keptBefore: true} {
		metadata := pause.Release(value(t, kt.Merged(t, work, "%s", patch))).Get("metadata")
		assert.False(t, metadata.Get("annotations", karmada.AnnotationHeld).Exists())
		assert.Equal(t, labelled, metadata.Get("labels", karmada.LabelHeld).Exists())
	}
}
