package try

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast.dev/holdfast/internal/karmadakeys"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/hooktest"
	"holdfast.dev/holdfast/interpreter/tree"
)

func TestALiveCopyShowsAnOverride(t *testing.T) {
	const text = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "app", "annotations": {"holdfast.dev/retain": "true"}}, "data": {"region": "none", "pool": "1"}}`
	earlier, err := interpreter.ParseObject([]byte(text))
	require.NoError(t, err)
	for region, warns := range map[string]bool{"none": false, "eu": true} {
		story := hooktest.New(t, "member1")
		story.ApplyTemplate(string(earlier.With(tree.NewString(region), "data", "region").With(tree.NewString("app"), "metadata", "annotations", karmadakeys.WorkName).Get().AppendJSON(nil)))
		story.EditMember(`data: {pool: "5"}`)
		for _, c := range []Case{{Template: earlier}, {Template: earlier.With(tree.NewString("us"), "data", "region"), Base: &earlier}} {
			c.Member = story.Member()
			outcome, err := c.Run(t.Context(), interpreter.Hook{Name: "none"})
			require.NoError(t, err)
			assert.Equal(t, warns, strings.Contains(strings.Join(outcome.Notes, "\n"), "holdfast diff -f"), outcome.Notes)
		}
	}
}
