package webhook_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kt "holdfast.dev/holdfast/internal/karmadatest"
	"holdfast.dev/holdfast/webhook"
)

func TestAReplicaThatDoesNotLeadEndsAPauseAfterARestart(t *testing.T) {
	t.Parallel()
	api := kt.StartKarmada(t)
	options := webhook.Options{Karmada: api.Config, Listen: kt.FreeAddress(t)}
	api.Create(t, `{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {namespace: karmada-system, name: holdfast},
		spec: {holderIdentity: dead, leaseDurationSeconds: 3600}}`)
	first := kt.Start(t, options)
	api.AwaitAdmission(t)
	template := api.Create(t, configMap, "app", "")
	binding := api.Bind(t, template, "clusters: [{name: member1}]")
	api.MustDispatch(t, template, "member1")

	until := time.Now().Add(8 * time.Second).Truncate(time.Second)
	api.Patch(t, template, `{metadata: {annotations: {holdfast.dev/paused-until: %q}}, data: {level: warn}}`, until.Format(time.RFC3339))
	require.Equal(t, "info", kt.Data(kt.Manifest(t, api.MustDispatch(t, template, "member1")))["level"])
	require.NoError(t, first.Stop())
	kt.Start(t, options)

	requireWoken(t, api, binding)
	assert.False(t, time.Now().Before(until), "not before its time")
	assert.Equal(t, "warn", kt.Data(kt.Manifest(t, api.MustDispatch(t, template, "member1")))["level"])
	assert.Equal(t, template, api.Read(t, template), "the server does not write to the template")
}
