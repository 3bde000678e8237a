package karmada

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
)

// RefOf returns where a template is stored.
func (c *Client) RefOf(t Template) (Ref, error) {
	kind := t.GroupVersionKind()
	mapping, err := c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return Ref{}, fmt.Errorf("%s: %w", t, err)
	}
	return Ref{mapping.Resource, t.Namespace, t.Name}, nil
}

// LiveTemplate reads a template. It returns nil if that is missing, terminating or made anew.
func (c *Client) LiveTemplate(ctx context.Context, t Template) (*interpreter.Object, error) {
	ref, err := c.RefOf(t)
	if meta.IsNoMatchError(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	root, err := Find[tree.Value](ctx, c, ref)
	if root == nil {
		return nil, err
	}
	uid := types.UID(root.Get("metadata", "uid").Text())
	if root.Get("metadata", "deletionTimestamp").Text() != "" || t.UID != "" && t.UID != uid {
		return nil, nil
	}
	object, err := interpreter.NewObject(*root)
	if err != nil {
		return nil, err
	}
	return &object, nil
}
