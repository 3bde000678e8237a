package karmadatest

import (
	"bytes"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// releasedCommit is the version whose replicas answer beside this build's during an upgrade.
const releasedCommit = "a62e90b"

// StartRelease runs the released program on free ports, without a cluster, until the test ends.
// Flags are further flags of serve.
func StartRelease(t testing.TB, flags ...string) *Server {
	t.Helper()
	program, certs := BuildRelease(t), t.TempDir()
	listen, opsListen := FreeAddress(t), FreeAddress(t)
	s := &Server{Logs: new(Buffer)}
	s.URL, s.OpsURL = "https://"+listen, "http://"+opsListen

	serve := exec.Command(program, "serve", "--listen", listen, "--ops-listen", opsListen, "--cert-dir", certs, "--shutdown-delay", "0s")
	serve.Args = append(serve.Args, flags...)
	serve.Stdout, serve.Stderr = s.Logs, s.Logs
	require.NoError(t, serve.Start())
	s.Stop = sync.OnceValue(func() error {
		if s.Client != nil {
			s.Client.CloseIdleConnections()
		}
		_ = serve.Process.Signal(syscall.SIGTERM) // If it has ended already, Wait says how.
		return serve.Wait()
	})
	t.Cleanup(func() {
		assert.NoError(t, s.Stop())
		if logs := s.Logs.String(); t.Failed() {
			t.Log(logs[max(len(logs)-4000, 0):])
		}
	})

	require.Eventually(t, func() bool {
		response, err := http.Get(s.OpsURL + "/readyz")
		if err != nil {
			return false
		}
		defer response.Body.Close()
		return response.StatusCode == http.StatusOK
	}, 30*time.Second, 10*time.Millisecond, "the released program did not get ready")
	var err error
	s.CABundle, err = os.ReadFile(filepath.Join(certs, "ca.crt"))
	require.NoError(t, err)
	s.Client = Trusting(s.CABundle)
	return s
}

// BuildRelease builds the released commit from the repository's history, once, and returns the program's path.
func BuildRelease(t testing.TB) string {
	t.Helper()
	program := Path(".tools", "bin", "holdfast-"+releasedCommit)
	if _, err := os.Stat(program); err == nil {
		return program
	}
	var complaint bytes.Buffer
	export := exec.Command("git", "archive", releasedCommit)
	export.Dir, export.Stderr = Path(), &complaint
	archive, err := export.Output()
	require.NoError(t, err, "this test builds commit %s, and needs a git clone that has it; in a shallow one, run git fetch --unshallow\n%s",
		releasedCommit, &complaint)

	source := t.TempDir()
	run := func(stdin []byte, name string, args ...string) {
		command := exec.Command(name, args...)
		command.Dir, command.Stdin = source, bytes.NewReader(stdin)
		output, err := command.CombinedOutput()
		require.NoError(t, err, "building commit %s: %s", releasedCommit, output)
	}
	run(archive, "tar", "-x")
	// Tests of other packages may build it at the same time, and must never run half a file.
	require.NoError(t, os.MkdirAll(filepath.Dir(program), 0o750))
	staging, err := os.MkdirTemp(filepath.Dir(program), "building-")
	require.NoError(t, err)
	defer func() { assert.NoError(t, os.RemoveAll(staging)) }()
	built := filepath.Join(staging, "holdfast")
	run(nil, "go", "build", "-buildvcs=false", "-o", built, "./cmd/holdfast")
	require.NoError(t, os.Rename(built, program))
	return program
}
