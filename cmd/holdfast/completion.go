package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"holdfast.dev/holdfast/cmd/holdfast/internal/fleet"
	"holdfast.dev/holdfast/internal/karmada"
)

// complete offers what find returns. It times out and hides errors, since it runs inside a shell prompt.
func (f *selectionFlags) complete(cmd *cobra.Command, typed string, find func(context.Context, *karmada.Client) ([]string, error)) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), 3*time.Second)
	defer cancel()
	var words []string
	if client, err := f.client(ctx); err == nil {
		words, _ = find(ctx, client)
	}
	return slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, typed) }), cobra.ShellCompDirectiveNoFileComp
}

func (f *selectionFlags) completeCluster(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	return f.complete(cmd, typed, fleet.ClusterNames)
}

func (f *selectionFlags) completeObject(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 1 || len(args) == 1 && strings.Contains(args[0], "/") {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	prefix := ""
	if kind, _, hasKind := strings.Cut(typed, "/"); hasKind {
		args, prefix = []string{kind}, kind+"/"
	}
	return f.complete(cmd, typed, func(ctx context.Context, client *karmada.Client) (words []string, err error) {
		selection, err := f.resolve(args)
		if err != nil {
			return nil, err
		}
		objects, err := fleet.Select(ctx, client, selection, func(string, int, int) {})
		for _, o := range objects {
			if len(args) == 0 {
				words = append(words, shortName(o.Template))
			} else {
				words = append(words, prefix+o.Name)
			}
		}
		return words, err
	})
}

// completeObjects is completeObject for commands that take several.
func (f *selectionFlags) completeObjects(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 0 || strings.Contains(args[0], "/") {
		return f.completeObject(cmd, nil, typed)
	}
	return f.completeObject(cmd, args[:1], typed)
}
