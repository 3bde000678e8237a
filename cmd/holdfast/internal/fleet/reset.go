package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
)

// Reset gives up edits of a fetched copy, and those that are known by name only. It writes no key that
// has changed since the copy was read.
func (c *Copy) Reset(ctx context.Context, client *karmada.Client, edits []interpreter.Edit) error {
	keys := make([]karmada.RequestedKey, len(edits))
	for i, edit := range edits {
		if keys[i] = (karmada.RequestedKey{Path: edit.Path, From: edit.Member, To: edit.Template}); !edit.Member.Exists() && !edit.Template.Exists() {
			keys[i].Reset = true
		}
	}
	slices.Reverse(keys) // Removing an item moves those after it.
	return c.change(ctx, client, keys, "reset", func(member interpreter.Object, key karmada.RequestedKey) (interpreter.Object, error) {
		return restored(member, c.Manifest, key.Path)
	})
}

// A setter makes one key's change on a copy.
type setter func(interpreter.Object, karmada.RequestedKey) (interpreter.Object, error)

// change writes keys through the proxy, each with set, or else asks the server to. Done is the verb for errors.
func (c *Copy) change(ctx context.Context, client *karmada.Client, keys []karmada.RequestedKey, done string, set setter) error {
	if err := c.CheckWritable(); err != nil {
		return err
	}
	ref, err := client.RefOf(karmada.TemplateOf(c.Manifest))
	if err != nil {
		return err
	}
	shown := c.Member
	return karmada.RetryRace(func() error {
		work, err := karmada.Get[karmada.Work](ctx, client, c.Work.Ref())
		if err != nil {
			return err
		}
		manifest, err := work.Manifest()
		if err != nil {
			return err
		}
		result := c.Member
		for _, key := range keys {
			name := interpreter.Edit{Path: key.Path}.Name()
			if !key.Reset && !c.Member.Get(key.Path...).Equal(shown.Get(key.Path...)) {
				return errors.New(name + " has been edited again since it was shown; nothing was " + done)
			}
			if !manifest.Get(key.Path...).Equal(c.Manifest.Get(key.Path...)) { // The old value would stay, as an edit.
				return errors.New("the template's " + name + " has changed since it was shown; nothing was " + done)
			}
			if result, err = set(result, key); err != nil {
				return fmt.Errorf("%w; nothing was %s", err, done)
			}
		}
		if c.Recalled != nil {
			return c.request(ctx, client, keys)
		}
		// A patch that sets the resourceVersion is refused if that is no longer current.
		err = client.Member(c.Cluster()).JSONPatch(ctx, ref, tree.Patch(c.Member.Without("metadata", "resourceVersion").Get(), result.Get()))
		if apierrors.IsConflict(err) {
			var readErr error
			if c.Member, readErr = read(ctx, client, c); readErr != nil {
				return readErr
			}
		}
		return err
	})
}

// restored returns member with the manifest's value at path. If the member has shortened a list there
// whose items go by position, all the missing ones come back.
func restored(member, manifest interpreter.Object, path []string) (interpreter.Object, error) {
	parent, last := path[:len(path)-1], path[len(path)-1]
	if manifest.Get(parent...).Kind() == tree.List && !tree.IsSelector(last) && !member.Get(path...).Exists() {
		items, templates := member.Get(parent...).Items(), manifest.Get(parent...).Items()
		return member.With(tree.NewList(append(items, templates[min(len(items), len(templates)):]...)...), parent...), nil
	}
	return apply(member, interpreter.Edit{Path: path, Template: member.Get(path...), Member: manifest.Get(path...), Position: positionIn(manifest, path)})
}
