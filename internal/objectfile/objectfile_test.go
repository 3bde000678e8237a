package objectfile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const (
	cleanYAML = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: app\ndata:\n  file: |\n    é\n    b\n"
	cleanJSON = `{"apiVersion": "v1", "kind": "ConfigMap",` + "\n\t" + `"metadata": {"name": "app"}, "data": {"file": "\u00e9\nb\n"}}`
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanYAML)
	require.NoError(t, err)
	want, err := Parse([]byte(cleanYAML))
	require.NoError(t, err)
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll("---\n"+cleanYAML, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(cleanYAML, "\n", "\r"),
		"BOM":             "\ufeff" + cleanYAML,
		"UTF-16":          utf16,
		"empty documents": "# about\n---\n" + cleanYAML + "--- # end\n",
		"JSON":            "\ufeff" + cleanJSON + "\r\n",
		"List":            `{"kind": "List", "items": [` + cleanJSON + `]}`,
	} {
		got, err := Parse([]byte(text))
		require.NoError(t, err, name)
		require.Len(t, got, 1, name)
		assert.True(t, want[0].Get().Equal(got[0].Get()), name)
	}
	for _, text := range []string{cleanYAML + "---\n" + cleanYAML, cleanJSON + "\n" + cleanJSON} {
		got, err := Parse([]byte(text))
		require.NoError(t, err)
		assert.Len(t, got, 2)
	}
}

func TestMistakesAreNamedWithoutValues(t *testing.T) {
	for text, want := range map[string]string{
		"# nothing\n":                        "the file has no object",
		"name: caf\xe9":                      "not UTF-8",
		cleanYAML + "  file: hunter2\n":      `key "file" already set`,
		cleanYAML + "  password: *hunter2\n": "put it in quotes",
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app, annotations: {holdfast.dev/retain: true}}": "got a boolean, want a string",
	} {
		_, err := Parse([]byte(text))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
