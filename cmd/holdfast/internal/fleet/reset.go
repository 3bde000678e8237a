package fleet

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
)

// Reset gives up edits of a fetched copy. It writes nothing if one of them has changed since it was read.
func (c *Copy) Reset(ctx context.Context, client *karmada.Client, edits []interpreter.Edit) error {
	ref, err := client.RefOf(karmada.TemplateOf(c.Manifest))
	if err != nil {
		return err
	}
	return karmada.RetryRace(func() error {
		work, err := karmada.Get[karmada.Work](ctx, client, c.Work.Ref())
		if err != nil {
			return err
		}
		manifest, err := work.Manifest()
		if err != nil {
			return err
		}
		result := c.Member.Get()
		for _, edit := range edits {
			if !result.Get(edit.Path...).Equal(edit.Member) {
				return errors.New(edit.Name() + " has been edited again since it was shown; nothing was reset")
			}
			if !manifest.Get(edit.Path...).Equal(edit.Template) { // The old value would stay, as an edit.
				return errors.New("the template's " + edit.Name() + " has changed since it was shown; nothing was reset")
			}
		}
		for _, edit := range slices.Backward(edits) { // Removing an item moves those after it.
			result = restored(result, c.Manifest.Get(), edit.Path)
		}
		// A patch that sets the resourceVersion is refused if that is no longer current.
		err = client.Member(c.Cluster()).JSONPatch(ctx, ref, tree.Patch(c.Member.Without("metadata", "resourceVersion").Get(), result))
		if apierrors.IsConflict(err) {
			var readErr error
			if c.Member, readErr = read(ctx, client, c); readErr != nil {
				return readErr
			}
		}
		return err
	})
}

// restored returns member with the manifest's value at path. If the member has shortened a list there,
// all the missing items come back.
func restored(member, manifest tree.Value, path []string) tree.Value {
	if parent := path[:len(path)-1]; manifest.Get(parent...).Kind() == tree.List && !member.Get(path...).Exists() {
		items, templates := member.Get(parent...).Items(), manifest.Get(parent...).Items()
		return member.With(tree.NewList(append(items, templates[min(len(items), len(templates)):]...)...), parent...)
	}
	return member.With(manifest.Get(path...), path...)
}
