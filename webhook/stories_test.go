package webhook_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kt "holdfast.dev/holdfast/internal/karmadatest"
	"holdfast.dev/holdfast/webhook"
)

// TestStories plays each file through a server. testdata/README.md explains the sections.
func TestStories(t *testing.T) {
	server := kt.Start(t, webhook.Options{})
	for _, folder := range []string{"retain", "files", "kinds", "pause"} {
		paths, err := filepath.Glob(kt.Path("testdata", folder, "*.txtar"))
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, path := range paths {
			t.Run(folder+"/"+strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
				text, err := os.ReadFile(path)
				require.NoError(t, err)
				play(t, kt.NewPipeline(t, server), txtar.Parse(text).Files)
			})
		}
	}
}

func play(t *testing.T, p *kt.Pipeline, steps []txtar.File) {
	var refusal error
	admitted := true
	for i, step := range steps {
		text := string(step.Data)
		if step.Name == "want-error" {
			require.EqualError(t, refusal, strings.TrimSpace(text), "step %d", i)
			refusal = nil
			continue
		}
		require.NoError(t, refusal, "before step %d", i)
		switch section, key, _ := strings.Cut(step.Name, " "); section {
		case "template":
			p.Template = kt.Merged(t, p.Template, "%s", text)
			refusal, admitted = p.Bind(t), true
		case "policy":
			p.Policy = text
			refusal = p.Bind(t)
		case "template-without-admission":
			p.Template = kt.Merged(t, p.Template, "%s", text)
			p.Work, admitted = kt.Work(t, p.Template, "member1", p.Work), false
		case "work":
			p.Work, refusal = p.Server.Admit(t, p.Work, kt.Merged(t, p.Work, "%s", text))
		case "existing":
			p.Copy = kt.Merged(t, p.Template, "%s", text)
		case "member":
			p.Edit(t, "%s", text)
		case "member-during-write":
			_, _ = p.Execute(t, func() { p.Edit(t, "%s", text) }) // A refusal makes Karmada start over, below.
		case "delete-copy":
			p.Copy = nil
		case "release":
			refusal = p.Release(t)
		case "template-file", "member-file", "want-file":
			refusal = playFile(t, p, section, key, text)
		case "want":
			requireFields(t, kt.YAML(t, "%s", text), p.Copy, "data", "binaryData")
		case "want-metadata":
			requireFields(t, kt.YAML(t, "metadata:\n  %s", text), p.Copy)
		case "want-work":
			requireFields(t, kt.YAML(t, "%s", text), p.Work)
		case "want-no-copy":
			require.Nil(t, p.Copy)
		default:
			t.Fatalf("unknown section %q", step.Name)
		}
		if refusal == nil {
			_, refusal = p.Execute(t)
		}
	}
	require.NoError(t, refusal)
	if p.Work != nil && admitted {
		if _, err := p.Server.Admit(t, p.Work, kt.Work(t, p.Template, "member1", p.Work)); err == nil {
			p.RequireSettled(t, 10)
		}
	}
}

// playFile applies a section's lines to a file: "-" lines are replaced by the "+" lines after them,
// and a section without such marks is the whole file.
func playFile(t *testing.T, p *kt.Pipeline, section, key, text string) error {
	if section == "want-file" {
		require.Equal(t, text, kt.Data(p.Copy)[key])
		return nil
	}
	side := map[string]*kt.Object{"template-file": &p.Template, "member-file": &p.Copy}[section]
	if edits := regexp.MustCompile(`(?m)((?:^-.*\n)+)((?:^\+.*\n)*)`).FindAllStringSubmatch(text, -1); strings.HasPrefix(text, "-") {
		text = kt.Data(*side)[key]
		unmarked := func(lines string) string { return regexp.MustCompile(`(?m)^[-+]`).ReplaceAllString(lines, "") }
		for _, edit := range edits {
			require.Contains(t, text, unmarked(edit[1]))
			text = strings.Replace(text, unmarked(edit[1]), unmarked(edit[2]), 1)
		}
	}
	*side = kt.Merged(t, *side, `data: {%s: %q}`, key, text)
	return p.Bind(t)
}

// requireFields checks that got has all that want has, nothing where want has null, and exactly
// the same in the whole fields.
func requireFields(t *testing.T, want, got kt.Object, whole ...string) {
	t.Helper()
	require.NotNil(t, got)
	for _, field := range whole {
		assert.Equal(t, want.Object[field], got.Object[field], field)
	}
	require.Equal(t, kt.Merged(t, got, "%s", kt.JSON(t, want)).Object, got.Object)
}
