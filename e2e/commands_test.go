//go:build e2e

package e2e

import (
	"io"
	"net/http"
	"os/exec"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// run runs a program on Karmada, in the story's namespace.
func (s story) run(program, command string) (stdout, stderr string, code int) {
	cmd := exec.Command(program, append(strings.Fields(command), "--kubeconfig", hub.kubeconfig, "-n", s.namespace)...)
	var out, errOut strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if err := cmd.Run(); cmd.ProcessState == nil {
		return "", err.Error(), -1
	}
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode()
}

// exits runs holdfast once, checks its exit code, and returns all that it printed.
func (s story) exits(want int, command string) string {
	s.Helper()
	stdout, stderr, code := s.run(program, command)
	s.Logf("$ holdfast %s\n%s%s", command, stdout, stderr)
	require.Equal(s, want, code, "the exit code of holdfast %s", command)
	return stdout + stderr
}

// says waits until the output of holdfast matches, and logs it as a transcript.
func (s story) says(command, pattern string) (stdout string) {
	s.Helper()
	s.eventually(func(c *assert.CollectT) {
		out, stderr, code := s.run(program, command)
		assert.Contains(s, []int{0, 1}, code, stderr) // Findings exit with 1.
		assert.Regexp(c, pattern, out+stderr)
		stdout = out
	})
	s.Logf("$ holdfast %s\n%s", command, stdout)
	return stdout
}

func (s story) kubectl(command string) string {
	s.Helper()
	stdout, stderr, code := s.run("kubectl", command)
	require.Zero(s, code, "kubectl %s: %s%s", command, stdout, stderr)
	return stdout
}

// withoutServer runs a part of a story while the server is down. That story must run alone.
func (s story) withoutServer(part func()) {
	require.NoError(s, server.kill())
	defer func() { require.NoError(s, server.start()) }()
	part()
}

// reports waits until the server's metrics have a line.
func (s story) reports(line string) {
	s.Helper()
	s.eventually(func(c *assert.CollectT) {
		response, err := http.Get("http://" + opsAddress() + "/metrics")
		require.NoError(c, err)
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		require.NoError(c, err)
		assert.Contains(c, strings.Split(string(text), "\n"), line)
	})
}
