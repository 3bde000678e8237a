package webhook_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kt "holdfast.dev/holdfast/internal/karmadatest"
	"holdfast.dev/holdfast/webhook"
)

func TestAScriptThatBreaksWhileTheServerIsDownStaysInForce(t *testing.T) {
	t.Parallel()
	api := kt.StartKarmada(t)
	stored := sample(t, "last-good-script-v1")
	require.NoError(t, api.Client.Create(t.Context(), stored))
	script := api.Create(t, scriptConfigMap, "karmada-system", "s", setting("broken"), `match.yaml: "names: [app"`)

	server := kt.Start(t, webhook.Options{Karmada: api.Config})
	selected := kt.YAML(t, configMap, "app", "")
	result, err := server.Retain(t, selected, selected)
	require.NoError(t, err)
	assert.Equal(t, "last-good", kt.Data(result)["level"])
	_, metrics := server.Get(t, "/metrics")
	assert.Contains(t, metrics, "holdfast_broken_scripts 1\n")

	api.Patch(t, script, `data: {script.lua: %q, match.yaml: "names: [app]"}`, setting("repaired"))
	kt.Eventually(t, func(c *assert.CollectT) {
		assert.Equal(c, map[string]string{"script.lua": setting("repaired"), "match.yaml": "names: [app]"}, kt.Data(api.Read(t, stored)))
	})

	require.NoError(t, api.Client.Delete(t.Context(), script))
	kt.Eventually(t, func(c *assert.CollectT) {
		assert.True(c, apierrors.IsNotFound(api.Client.Get(t.Context(), client.ObjectKeyFromObject(stored), stored.DeepCopy())))
	})
	api.Create(t, scriptConfigMap, "karmada-system", "s", setting("new"), "")
	kt.Eventually(t, func(c *assert.CollectT) {
		require.NoError(c, api.Client.Get(t.Context(), client.ObjectKeyFromObject(stored), stored))
		assert.Equal(c, sample(t, "last-good-script-v1").GetLabels(), stored.GetLabels())
	})
}
