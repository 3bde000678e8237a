package main

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"

	"holdfast.dev/holdfast/internal/objectfile"
	"holdfast.dev/holdfast/internal/rehearsal"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/lua"
)

func addScriptLimits(flags *pflag.FlagSet, timeout *time.Duration, memory *int64) {
	flags.DurationVar(timeout, "script-timeout", lua.DefaultTimeout, "deadline for each call of a script")
	*memory = lua.DefaultMemory
	flags.Var((*byteSize)(memory), "script-memory", "memory budget for each call of a script")
}

// A byteSize is a flag such as 64Mi.
type byteSize int64

func (b *byteSize) Type() string { return "size" }

func (b *byteSize) String() string {
	return resource.NewQuantity(int64(*b), resource.BinarySI).String()
}

func (b *byteSize) Set(text string) error {
	size, err := resource.ParseQuantity(strings.TrimSuffix(text, "B"))
	if err != nil || size.CmpInt64(1<<20) < 0 || size.CmpInt64(1<<40) > 0 {
		return errors.New("want a size from 1Mi to 1Ti, such as 64Mi")
	}
	*b = byteSize(size.Value())
	return nil
}

// loadScripts returns the scripts of --script. One without a match.yaml applies to every object.
func (f *tryFlags) loadScripts(cmd *cobra.Command, cases []rehearsal.Case) (*lua.Set, error) {
	var sources []lua.Source
	for _, path := range f.scripts {
		found, err := readScripts(cmd, path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		sources = append(sources, found...)
	}
	for i := range sources {
		if strings.TrimSpace(sources[i].Match) == "" {
			sources[i].Match = `names: "*"`
		}
	}
	f.limits.Logger = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	set := lua.NewSet(f.limits)
	var mistakes error
	for _, load := range set.Replace(cmd.Context(), sources) {
		mistakes = errors.Join(mistakes, load.Err)
		if load.Err == nil && !slices.ContainsFunc(cases, func(c rehearsal.Case) bool { return load.Affects(c.Template) }) {
			note(cmd, "script %s does not run: the template neither names nor matches it", load.Name)
		}
	}
	return set, mistakes
}

func readScripts(cmd *cobra.Command, path string) ([]lua.Source, error) {
	if strings.HasSuffix(path, ".lua") {
		return []lua.Source{objectfile.Script(path)}, nil
	}
	content, err := readFile(cmd, path)
	if err != nil {
		return nil, err
	}
	objects, err := objectfile.Parse(content)
	if err != nil {
		return nil, fmt.Errorf("%w; a file of plain Lua must end in .lua", err)
	}
	var sources []lua.Source
	for _, o := range objects {
		_, labelled := o.Label(lua.Label)
		switch kind := o.GroupVersionKind().Kind; {
		case kind == "ConfigMap" && (labelled || o.Get("data", "script.lua").Exists()):
			if !lua.IsScript(o) {
				note(cmd, `%s needs the label %s: "true" before a server loads it`, o, lua.Label)
			}
			sources = append(sources, lua.FromConfigMap(o))
		case kind == "ResourceInterpreterCustomization":
			sources = append(sources, fromCustomization(o))
		}
	}
	if sources == nil {
		return nil, fmt.Errorf("got %s, want a script ConfigMap or a ResourceInterpreterCustomization", objects[0])
	}
	return sources, nil
}

func fromCustomization(o interpreter.Object) lua.Source {
	source := lua.Source{
		Name: o.Name(), Code: o.Get("spec", "customizations", "retention", "luaScript").Text(),
		Match: "kinds: " + string(o.Get("spec", "target").AppendJSON(nil)),
	}
	if source.Code == "" {
		source.Mistake = "has no spec.customizations.retention.luaScript"
	}
	return source
}
