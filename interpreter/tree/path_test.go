package tree_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast.dev/holdfast/interpreter/tree"
)

func TestASelectorNamesAnItem(t *testing.T) {
	v, err := tree.Parse([]byte(`{"ports":[{"port":53,"protocol":"UDP"},{"port":53}],"mounts":[{"path":"/a/b"}],"[a=b]":1}`))
	require.NoError(t, err)
	for pointer, want := range map[string]string{
		"/ports/[port=53]":                    "/ports/0",
		"/ports/[port=53][protocol=TCP]/port": "/ports/1/port",
		"/mounts/[path=/a/b]/path":            "/mounts/0/path",
		"/mounts/[path=~1a~1b]":               "/mounts/0",
		"/[a=b]":                              "/[a=b]",
		"/ports/[port=54]":                    "",
	} {
		path, err := tree.ParsePointer(pointer)
		require.NoError(t, err)
		resolved, found := v.Resolve(path)
		if assert.Equal(t, want != "", found, pointer) && found {
			assert.Equal(t, want, tree.Pointer(resolved))
			assert.True(t, v.Get(path...).Equal(v.Get(resolved...)), pointer)
		}
	}
}

func TestSetAppendsTheItemThatASelectorMisses(t *testing.T) {
	item := tree.NewMap(map[string]tree.Value{"name": tree.NewString("a")})
	v, err := tree.NewMap(nil).Set(item, "env", "[name=a]")
	require.NoError(t, err)
	v, err = v.Set(tree.NewString("1"), "env", "[name=a]", "value")
	require.NoError(t, err)
	assert.JSONEq(t, `{"env":[{"name":"a","value":"1"}]}`, string(v.AppendJSON(nil)))
	assert.JSONEq(t, `{"env":[]}`, string(v.Without("env", "[name=a]").AppendJSON(nil)))

	_, err = v.Set(tree.NewString("1"), "env", "[name=b]", "value")
	assert.ErrorContains(t, err, `has no item "[name=b]"`)
}
