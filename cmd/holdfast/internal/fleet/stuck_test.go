package fleet

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"holdfast.dev/holdfast/internal/karmada"
)

func TestWhatWaitsInABypassShowsOnlyTheReason(t *testing.T) {
	const reason = "holdfast.dev/bypass: this object waits for the Holdfast server, because the script keep selects it"
	stuck := Object{}.stuck("Failed to apply all manifests (0/1): " + reason + "\nstack traceback:\n\t[G]: in function 'error'")
	assert.Equal(t, &Stuck{karmada.StuckHook, reason}, stuck)
}
