package karmadatest

import (
	"flag"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// Seed makes a test's rapid.Check repeatable and as long as given, unless flags say otherwise.
func Seed(t testing.TB, checks int) {
	t.Helper()
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(checks), "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			require.NoError(t, f.Value.Set(value))
			t.Cleanup(func() { require.NoError(t, f.Value.Set(f.DefValue)) })
		}
	}
}
