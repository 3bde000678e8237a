// Package defaults keeps the scripts that come with an install as ConfigMaps on Karmada.
//
// A default is to its ConfigMap what a template is to a member's copy: the ConfigMap carries a base,
// and the built-in hook merges. One that a user has changed in any way is left alone whole, since
// half of one version of a program and half of another is neither.
package defaults

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"holdfast.dev/holdfast/internal/defaultscript"
	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
	"holdfast.dev/holdfast/lua"
)

// Deliver creates, updates and deletes the ConfigMaps, given the names that were delivered before.
// It returns the names to give it next time.
func Deliver(ctx context.Context, client *karmada.Client, namespace string, sources []lua.Source, before []string, log *slog.Logger) ([]string, error) {
	var names []string
	for _, source := range sources {
		ref := karmada.Ref{Resource: karmada.ConfigMaps, Namespace: namespace, Name: source.Name}
		wasDelivered := slices.Contains(before, source.Name)
		if source.Mistake != "" {
			log.Error("a default script has a mistake, and is not delivered", "script", source.Name, "error", source.Mistake)
		} else if err := deliver(ctx, client, ref, source, wasDelivered, log); err != nil {
			return nil, fmt.Errorf("default script %s: %w", source.Name, err)
		}
		if wasDelivered || source.Mistake == "" {
			names = append(names, source.Name)
		}
	}
	for _, name := range before {
		if slices.Contains(names, name) {
			continue
		}
		ref := karmada.Ref{Resource: karmada.ConfigMaps, Namespace: namespace, Name: name}
		stored, err := karmada.Find[tree.Value](ctx, client, ref)
		if stored != nil && defaultscript.IsUntouched(*stored) {
			err = client.DeleteVersion(ctx, ref, stored.Get("metadata", "resourceVersion").Text())
		}
		if err != nil {
			return nil, err
		}
	}
	return names, nil
}

func deliver(ctx context.Context, client *karmada.Client, ref karmada.Ref, source lua.Source, wasDelivered bool, log *slog.Logger) error {
	desired, err := configMap(ref, source)
	if err != nil {
		return err
	}
	stored, err := karmada.Find[tree.Value](ctx, client, ref)
	switch {
	case err != nil:
		return err
	case stored == nil && !wasDelivered:
		return karmada.Create(ctx, client, ref, new(desired.Get()))
	case stored == nil || !defaultscript.IsUntouched(*stored):
		log.Info("a user has written, changed or deleted this default script; it is left alone", "script", source.Name)
		return nil
	}
	observed, err := interpreter.NewObject(*stored)
	if err != nil {
		return err
	}
	merged, err := interpreter.Builtin{}.Retain(ctx, interpreter.RetainRequest{Desired: desired, Observed: observed})
	if err != nil {
		return err
	}
	base := []string{"metadata", "annotations", interpreter.AnnotationBase}
	updated := stored.With(merged.Object.Get("data"), "data").With(merged.Object.Get(base...), base...)
	if updated.Equal(*stored) {
		return nil
	}
	return karmada.Update(ctx, client, ref, &updated)
}

func configMap(ref karmada.Ref, source lua.Source) (interpreter.Object, error) {
	text := tree.NewString
	root := source.ConfigMap().With(text(ref.Namespace), "metadata", "namespace").
		With(text(karmada.Name), "metadata", "labels", karmada.LabelManagedBy).
		With(text("true"), "metadata", "annotations", interpreter.AnnotationRetain)
	object, err := interpreter.NewObject(root)
	if err != nil {
		return object, err
	}
	stamped, err := interpreter.Stamp(object)
	return interpreter.WithoutBaseText(stamped), err // A script that a user has changed is never merged.
}
