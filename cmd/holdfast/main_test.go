package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	kt "holdfast.dev/holdfast/internal/karmadatest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"holdfast": main, "kubectl-holdfast": main})
}

func TestCommands(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: kt.Path("testdata", "cli"), Setup: setUpScript})
}

func setUpScript(env *testscript.Env) error {
	env.Setenv("REPO", kt.Path())
	env.Setenv("GORACE", "atexit_sleep_ms=0")
	return nil
}
