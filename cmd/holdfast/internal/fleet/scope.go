package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/interpreter"
)

// The kinds that stand for all that is propagated from them, or to them.
var (
	NamespaceKind = schema.GroupKind{Kind: "Namespace"}
	ClusterKind   = schema.GroupKind{Group: karmada.Clusters.Group, Kind: "Cluster"}
)

// IsWide reports whether the selection is of namespaces or clusters.
func (s Selection) IsWide() bool {
	return s.Kind.GroupKind() == NamespaceKind || s.Kind.GroupKind() == ClusterKind
}

// A Scope is what one pause covers.
type Scope struct {
	Object
	// Wide is set if Object is a namespace or a cluster, and stands for all that is propagated from or to it.
	Wide bool
	// Cluster narrows the scope to one member.
	Cluster string
	// Parent is the object that takes this one along as a dependency, as in annotationParent.
	Parent string
	// Named is set if the user typed the name. Missing is set if there is no such object.
	Named, Missing bool
}

func (s Scope) String() string {
	name := strings.ToLower(s.Kind) + "/" + s.Name
	if s.Cluster != "" {
		name += " in " + s.Cluster
	}
	return name
}

// resource returns a Pause that covers exactly the scope.
func (s Scope) resource() *karmada.Pause {
	p := &karmada.Pause{Spec: karmada.PauseSpec{Cluster: s.Cluster}}
	switch {
	case !s.Wide:
		p.Namespace, p.Spec.Object = s.Namespace, &karmada.PausedObject{Kind: s.Kind, Name: s.Name}
	case s.Kind == NamespaceKind.Kind:
		p.Namespace = s.Name
	default:
		p.Spec.Cluster = s.Name
	}
	return p
}

// Scopes returns what the selections select, each once. A named object is returned even if it is missing.
func Scopes(ctx context.Context, client *karmada.Client, selections []Selection, progress Progress) ([]Scope, error) {
	var scopes []Scope
	seen := map[karmada.Template]bool{}
	for _, s := range selections {
		if s.Kind.GroupKind() == ClusterKind && s.Cluster != "" {
			return nil, fmt.Errorf("--cluster does not go with a cluster; type cluster/%s alone", s.Cluster)
		}
		var objects []Object
		var err error
		if s.Name == "" || !s.IsWide() {
			if objects, err = Select(ctx, client, s, progress); err != nil {
				return nil, err
			}
		}
		if s.Name != "" && len(objects) == 0 {
			objects = []Object{{Template: karmada.Template{APIVersion: s.Kind.GroupVersion().String(), Kind: s.Kind.Kind, Namespace: s.Namespace, Name: s.Name}}}
		}
		for _, o := range objects {
			if seen[o.Template] {
				continue
			}
			seen[o.Template] = true
			scope := Scope{Object: o, Wide: s.IsWide(), Cluster: s.Cluster, Named: s.Name != ""}
			if o.Metadata == nil { // The caller may be allowed to get what it cannot list.
				if scope.Metadata, err = client.LiveTemplate(ctx, o.Template); err != nil && !apierrors.IsForbidden(err) {
					return nil, err
				}
				scope.Missing = err == nil && scope.Metadata == nil
			}
			scopes = append(scopes, scope)
		}
	}
	return scopes, nil
}

// CopiesOf returns the Works that each scope covers, from one listing.
func CopiesOf(ctx context.Context, client *karmada.Client, scopes []Scope) ([][]*Copy, error) {
	byBinding := map[karmada.Ref][]int{}
	covers := make([]*karmada.Pause, len(scopes))
	var wide []int
	selector := ""
	for i, s := range scopes {
		if covers[i] = s.resource(); s.Wide {
			wide = append(wide, i)
		} else if s.Binding != nil {
			byBinding[s.Binding.Ref()], selector = append(byBinding[s.Binding.Ref()], i), s.Binding.WorkSelector()
		}
	}
	copies := make([][]*Copy, len(scopes))
	if len(wide)+len(byBinding) == 0 {
		return copies, nil
	} else if len(wide) > 0 || len(byBinding) > 1 {
		selector = ""
	}
	_, err := Copies(ctx, client, selector, func(c *Copy) bool {
		for _, i := range slices.Concat(wide, byBinding[c.binding()]) {
			if covers[i].Covers(c.binding(), c.Cluster()) {
				copies[i] = append(copies[i], c)
			}
		}
		return false
	})
	return copies, err
}

func (c *Copy) String() string { return fmt.Sprintf("%s in %s", c.Manifest, c.Cluster()) }

func (c *Copy) binding() karmada.Ref { return karmada.BindingOf(c.Work.Annotations) }

func (c *Copy) marks() marks { return marksOf(c.Work.Annotations) }

// marks are those of one Work: on its changes, and on its deletion.
type marks struct {
	held, removal *karmada.Mark
	needed        bool
}

func marksOf(annotations map[string]string) marks {
	return marks{
		karmada.ParseMark(annotations[karmada.AnnotationHeld]), karmada.ParseMark(annotations[karmada.AnnotationRemovalHeld]),
		annotations[karmada.AnnotationNeeded] == "true",
	}
}

// freeze reports whether changes are held. A removal mark without a time is from a server that knows
// no Frozen, and holds every change.
func (m marks) freeze() bool {
	return m.held != nil || m.removal != nil && (m.removal.Frozen || m.removal.Since.IsZero())
}

func (m marks) byHook() bool {
	mark := cmp.Or(m.held, m.removal)
	return mark != nil && mark.ByHook && len(mark.Pauses) == 0
}

// isReleased reports whether an override has set the pause label to "false", and so the Work is not held.
func (c *Copy) isReleased() bool {
	label, _ := c.Manifest.Label(interpreter.LabelPaused)
	return strings.EqualFold(label, "false") && !c.marks().freeze() && c.overridesPause()
}
