package interpreter

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast.dev/holdfast/internal/karmadakeys"
	"holdfast.dev/holdfast/interpreter/tree"
)

func TestTheFirstFormatThatMatchesWins(t *testing.T) {
	p, err := parsePolicy(Object{}, manifestOf(t, nil).withAnnotation(AnnotationFormats, " mesh = JSON ,run.sh=Whole\r\n*.sh=lines, [!a-m]=whole,").Annotation)
	require.NoError(t, err)
	for key, want := range map[string]string{"mesh": "json", "Mesh": "", "run.sh": "whole", "init.sh": "lines", "z": "whole", "a": ""} {
		assert.Equal(t, want, p.formatOf(key), key)
	}
}

func TestMistakesInFormatsCountOnlyWithAnOptIn(t *testing.T) {
	for list, want := range map[string]string{
		" ":                    `got " ", want at least one key=format$`,
		"mesh, a/b=json, c=js": `got "mesh", want key=format; got "a/b", want a key or a glob .*; got "js" for "c", want .*json.*lines or whole$`,
		"!a=json, =json, b=":   `got "!a", want a key .*; got "", want a key .*; got "" for "b", want `,
	} {
		manifest := manifestOf(t, nil).withAnnotation(AnnotationFormats, list)
		_, err := Stamp(manifest)
		require.Error(t, err)
		assert.Regexp(t, "^ConfigMap/app: annotation holdfast.dev/formats: "+want, err.Error())
		mustStamp(t, manifest.withoutAnnotation(AnnotationRetain))
	}
}

func TestOnlyTheTemplateNamesFormats(t *testing.T) {
	members := func(o Object, key, value string) Object {
		return o.With(tree.NewString(value), "metadata", "annotations", key)
	}
	plain := manifestOf(t, nil)
	for want, member := range map[string]Object{"": members(plain, AnnotationFormats, "a=whole"), "whole": plain.withAnnotation(AnnotationFormats, "a=whole")} {
		preserved := member.Without("metadata", "annotations", karmadakeys.ManagedAnnotations)
		for _, desired := range []Object{member, preserved} {
			p, err := parsePolicy(Object{}, templateAnnotations(desired, member))
			require.NoError(t, err)
			assert.Equal(t, want, p.formatOf("a"))
		}
		member = members(member.withoutAnnotation(AnnotationRetain), AnnotationRetain, "true")
		p, _, err := optInByMember(member, member)
		require.NoError(t, err)
		assert.Equal(t, want, p.formatOf("a"))
	}
}

func TestFormatsPassAPause(t *testing.T) {
	plain := manifestOf(t, nil)
	named := plain.withAnnotation(AnnotationFormats, "a=whole")
	for _, c := range [][2]Object{{plain, named}, {named, plain}, {plain.withAnnotation(AnnotationFormats, "mistake"), named}} {
		held, waiting, err := Hold(c[0], c[1], Pause{Paused: true})
		require.NoError(t, err)
		assert.Equal(t, c[1].Get("metadata", "annotations", AnnotationFormats).Text(), held.Get("metadata", "annotations", AnnotationFormats).Text())
		assert.False(t, waiting)
	}
}
