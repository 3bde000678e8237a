package works

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
)

// Revisit has Karmada ask the hooks again about the affected objects. It looks at templates as well
// as Works, because a hook that failed may have kept a Work from being written.
func (k *Keeper) Revisit(ctx context.Context, affects func(interpreter.Object) bool) error {
	held := map[karmada.Ref]bool{}
	var failure error
	err := karmada.List(ctx, k.client, karmada.Query{Resource: karmada.Works, PageSize: workPage}, func(work *karmada.Work) error {
		if manifest, err := work.Manifest(); err == nil && affects(manifest) {
			held[karmada.BindingOf(work.Annotations)] = held[karmada.BindingOf(work.Annotations)] || work.Annotations[karmada.AnnotationHeld] != ""
			if err := k.client.Reapply(ctx, work); !isFinal(err) {
				failure = err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return errors.Join(failure, k.wakeAffected(ctx, held, affects))
}

// isFinal reports whether there is no point in trying a write again. A hook's refusal is final.
func isFinal(err error) bool {
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	return err == nil || apierrors.IsNotFound(err) || isStatus && status.ErrStatus.Code == 422
}

func (k *Keeper) wakeAffected(ctx context.Context, held map[karmada.Ref]bool, affects func(interpreter.Object) bool) error {
	affected, listed := map[karmada.Template]bool{}, map[karmada.Template]bool{}
	visit := func(b *karmada.Binding) error {
		t := b.Spec.Resource
		if kind := (karmada.Template{APIVersion: t.APIVersion, Kind: t.Kind}); !listed[kind] {
			listed[kind] = true
			if err := k.findTemplates(ctx, kind, affects, affected); err != nil {
				return err
			}
		}
		if t.UID, t.ResourceVersion = "", ""; affected[t] || held[b.Ref()] {
			if err := k.client.Wake(ctx, b); !isFinal(err) {
				return err
			}
		}
		return nil
	}
	for _, resource := range []schema.GroupVersionResource{karmada.Bindings, karmada.ClusterBindings} {
		if err := karmada.List(ctx, k.client, karmada.Query{Resource: resource}, visit); err != nil {
			return err
		}
	}
	return nil
}

func (k *Keeper) findTemplates(ctx context.Context, kind karmada.Template, affects func(interpreter.Object) bool, found map[karmada.Template]bool) error {
	ref, err := k.client.RefOf(kind)
	if err == nil {
		err = karmada.List(ctx, k.client, karmada.Query{Resource: ref.Resource, MetadataOnly: true}, func(item *tree.Value) error {
			template, err := interpreter.NewObject(item.With(tree.NewString(kind.APIVersion), "apiVersion").With(tree.NewString(kind.Kind), "kind"))
			if err == nil && affects(template) {
				found[karmada.Template{APIVersion: kind.APIVersion, Kind: kind.Kind, Namespace: template.Namespace(), Name: template.Name()}] = true
			}
			return err
		})
	}
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil
	}
	return err
}
