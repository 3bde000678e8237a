package guide

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStepsAreReadAndRecorded(t *testing.T) {
	const markdown = "# Title\n```sh\nhelm install\n```\n```yaml\n# a/b.yaml\nx: 1\n```\n```yaml\ny: 2\n```\n```console\n$ one\n$ two\nold\n```\nEnd\n"
	page, err := Parse(markdown)
	require.NoError(t, err)
	var steps []Step
	for _, step := range page.Steps {
		steps = append(steps, Step{Line: step.Line, File: step.File, Command: step.Command, Text: step.Text})
	}
	require.Equal(t, []Step{{Line: 6, File: "a/b.yaml", Text: "x: 1\n"}, {Line: 13, Command: "one"}, {Line: 14, Command: "two", Text: "old\n"}}, steps)

	page.Steps[1].Text, page.Steps[2].Text = "no newline", ""
	assert.Equal(t, strings.Replace(markdown, "$ two\nold\n", "no newline\n$ two\n", 1), page.String())
}

func TestWhatWouldGoUncheckedIsRefused(t *testing.T) {
	for markdown, want := range map[string]string{
		"```sh\n$ ls\n```\n":                 "line 2: this command would not be run",
		"- a\n  ```console\n  $ ls\n  ```\n": "line 3: this command would not be run",
		"```console\nout\n```\n":             "line 2: output without a command",
		"```console\n$ ls\n":                 "line 1: the block does not end",
		"```yaml\n# ../a.yaml\n```\n":        "outside the reader's folder",
		"Only words.\n":                      "no command",
	} {
		_, err := Parse(markdown)
		assert.ErrorContains(t, err, want)
	}
}

func TestOnlyTimesAgesAndWidthsAreMasked(t *testing.T) {
	assert.True(t, Same("a   5s   until 2026-01-02T03:04:05Z\n", "a    1m10s  until 2030-11-12T13:14:15Z"))
	assert.True(t, Same("saved 3s ago", "saved 2m ago"))
	assert.True(t, Same(`configmap "app" deleted`, `configmap "app" deleted from shop namespace`))
	assert.False(t, Same("timeout: 30s", "timeout: 60s"))
	assert.False(t, Same("a:\n  b: 1", "a:\n    b: 1"))
	assert.False(t, Same("a\n", "a\nb\n"))
}

func TestTheGuidesCanBeRead(t *testing.T) {
	paths, err := filepath.Glob("../../../docs/guides/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		page, err := Parse(string(text))
		require.NoError(t, err, path)
		assert.Equal(t, string(text), page.String(), path)
	}
}
