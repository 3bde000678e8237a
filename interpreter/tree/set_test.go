package tree_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast.dev/holdfast/interpreter/tree"
)

func TestSetAppendsMakesListsOrSaysWhyNot(t *testing.T) {
	const text = `{"l":[1],"n":null,"s":"x"}`
	for path, want := range map[string]string{
		"l/0":   `{"l":[7],"n":null,"s":"x"}`,
		"l/1":   `{"l":[1,7],"n":null,"s":"x"}`,
		"l/-/a": `{"l":[1,{"a":7}],"n":null,"s":"x"}`,
		"n/0":   `{"l":[1],"n":[7],"s":"x"}`,
		"z/a/-": `{"l":[1],"n":null,"s":"x","z":{"a":[7]}}`,
		"l/2":   `set "/l/2": got "2" for the list at "/l", want an index up to 1, or "-"`,
		"l/a":   `set "/l/a": got "a" for the list at "/l", want an index up to 1, or "-"`,
		"s/a":   `set "/s/a": got a string at "/s", want a map or a list`,
	} {
		v := parse(t, text)
		if got, err := v.Set(tree.NewInt(7), strings.Split(path, "/")...); err != nil {
			assert.EqualError(t, err, want)
		} else {
			assert.Equal(t, want, string(got.AppendJSON(nil)))
		}
		assert.True(t, v.Equal(parse(t, text)))
	}
}

func TestNumbers(t *testing.T) {
	for text, want := range map[string]int64{"-3": -3, "3.0": 3, "1e3": 1000, "9223372036854775807": math.MaxInt64} {
		n, ok := parse(t, text).Int()
		assert.True(t, ok, text)
		assert.Equal(t, want, n)
	}
	for _, text := range []string{"1.5", "9223372036854775808", "1.00000000000000000001", `"1"`, "null"} {
		_, ok := parse(t, text).Int()
		assert.False(t, ok, text)
	}
	half, err := tree.NewFloat(0.5)
	require.NoError(t, err)
	f, ok := half.Float()
	assert.True(t, ok)
	assert.InDelta(t, 0.5, f, 0)
	_, ok = parse(t, "1e999").Float()
	assert.False(t, ok)
	_, err = tree.NewFloat(math.NaN())
	assert.EqualError(t, err, "got NaN, want a finite number")
}

func TestACloneOutlivesItsBuffer(t *testing.T) {
	const text = `{"data":{"k":"mine"},"list":[{"k":"mine"}]}`
	buffer := []byte(text)
	kept, err := tree.Parse(buffer)
	require.NoError(t, err)
	clone, edited := kept.Clone(), kept.With(tree.NewInt(1), "list", "0", "n").Clone()

	copy(buffer, strings.ReplaceAll(text, "mine", "next"))
	require.Equal(t, "next", kept.Get("data", "k").Text(), "a value points into its buffer")
	for _, v := range []tree.Value{clone, edited} {
		assert.Equal(t, "mine", v.Get("data", "k").Text())
		assert.Equal(t, "mine", v.Get("list", "0", "k").Text())
		assert.NotContains(t, string(v.AppendJSON(nil)), "next")
	}
}
