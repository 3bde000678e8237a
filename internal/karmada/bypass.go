package karmada

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// LabelBypass is on the customizations that answer in Holdfast's place while it is down. Their errors name it too.
const LabelBypass = "holdfast.dev/bypass"

// A Customization is a ResourceInterpreterCustomization, as far as it can take Holdfast's place.
type Customization struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Target  metav1.TypeMeta `json:"target"`
		Scripts struct {
			Retain LuaScript `json:"retention,omitzero"`
			Status LuaScript `json:"statusReflection,omitzero"`
		} `json:"customizations"`
	} `json:"spec"`
}

// A LuaScript is one operation of a Customization.
type LuaScript struct {
	Code string `json:"luaScript"`
}

// Ref names the Customization.
func (c *Customization) Ref() Ref { return Ref{Resource: Customizations, Name: c.Name} }

// Bypass returns the customizations of the bypass, or none if there is no bypass.
func (c *Client) Bypass(ctx context.Context) (parts []*Customization, err error) {
	err = List(ctx, c, Query{Resource: Customizations, LabelSelector: OwnSelector + "," + LabelBypass}, func(part *Customization) error {
		parts = append(parts, part)
		return nil
	})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return parts, err
}

// DeleteBypass deletes the customizations of the bypass, and returns them.
func (c *Client) DeleteBypass(ctx context.Context) ([]*Customization, error) {
	parts, err := c.Bypass(ctx)
	for _, part := range parts {
		if err := c.Delete(ctx, part.Ref()); err != nil {
			return nil, err
		}
	}
	return parts, err
}

// WaitsForServer reports whether Karmada could not apply a Work because no server answered, or because a bypass had it wait for one.
func (w *Work) WaitsForServer() bool {
	applied := meta.FindStatusCondition(w.Status.Conditions, "Applied")
	return applied != nil && (strings.Contains(applied.Message, "failed calling webhook") || strings.Contains(applied.Message, LabelBypass))
}
