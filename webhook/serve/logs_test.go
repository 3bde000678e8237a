package serve

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLogsSpellOutMarksOfDirection(t *testing.T) {
	for _, format := range []string{"json", "text"} {
		var out strings.Builder
		log, err := newLogger(&out, "info", format)
		require.NoError(t, err)
		log.Info("a\u202eb")
		assert.Contains(t, out.String(), `"a\u202eb"`)
	}
}
