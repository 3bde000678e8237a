package fleet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/interpreter"
)

// A Standing is one pause that has not ended: the keys on a template, or a resource.
type Standing struct {
	// Source is "template", or a resource such as Pause/shop/freeze.
	Source     string    `json:"source"`
	Reason     string    `json:"reason,omitempty"`
	Until      time.Time `json:"until,omitzero"`
	AllowMoves bool      `json:"allowMoves,omitempty"`

	resource *karmada.Pause
}

func standingOf(p *karmada.Pause) Standing {
	return Standing{p.String(), p.Spec.Reason, p.Spec.Until, p.Spec.AllowMoves, p}
}

func (s Standing) String() string {
	details := []string{"no reason"}
	if s.Reason != "" {
		details[0] = fmt.Sprintf("reason %q", s.Reason)
	}
	if s.resource != nil && s.resource.Spec.Cluster != "" {
		details = append(details, "in "+s.resource.Spec.Cluster)
	}
	if !s.Until.IsZero() {
		details = append(details, "until "+s.Until.UTC().Format(time.RFC3339))
	}
	source := s.Source
	if s.resource == nil {
		source = "the pause on its template"
	}
	return fmt.Sprintf("%s (%s)", source, strings.Join(details, ", "))
}

// IsDeclared reports whether the pause is a resource that the pause command did not make.
func (s Standing) IsDeclared() bool {
	return s.resource != nil && s.resource.Labels[karmada.LabelManagedBy] != karmada.Name
}

// yieldsToOverride reports whether an override can release a cluster from the pause.
func (s Standing) yieldsToOverride() bool {
	return s.resource == nil || s.resource.Spec.Object != nil && s.resource.Spec.Cluster == ""
}

// outlasts reports whether a pause that ends at a would be cut short by ending at b. Zero is never.
func outlasts(a, b time.Time) bool { return !b.IsZero() && (a.IsZero() || a.After(b)) }

// templatePause returns the pause on the template, if there is one.
func (o Object) templatePause(ctx context.Context) []Standing {
	if o.Metadata != nil {
		if pause, _ := (interpreter.Builtin{}).Paused(ctx, *o.Metadata); pause.Paused {
			return []Standing{{Source: "template", Reason: pause.Reason, Until: pause.Until}}
		}
	}
	return nil
}

// Pauses are the active Pause and ClusterPause resources that the caller may read.
type Pauses struct {
	// Gap says which ones the caller may not read, if any.
	Gap string
	// byBinding has those for more than one object under a Ref without a name.
	byBinding map[karmada.Ref][]*karmada.Pause
	// forbidden is set if the caller may not list some of them.
	forbidden error
}

// ListPauses reads the pauses of all namespaces or, if the caller may not, those of the given ones.
func ListPauses(ctx context.Context, client *karmada.Client, namespaces ...string) (*Pauses, error) {
	pauses, now := &Pauses{byBinding: map[karmada.Ref][]*karmada.Pause{}}, time.Now()
	list := func(q karmada.Query) error {
		return karmada.List(ctx, client, q, func(p *karmada.Pause) error {
			if p.IsActive(now) {
				pauses.byBinding[p.Binding()] = append(pauses.byBinding[p.Binding()], p)
			}
			return nil
		})
	}
	errs := []error{list(karmada.Query{Resource: karmada.Pauses})}
	if apierrors.IsForbidden(errs[0]) {
		pauses.forbidden, errs = errs[0], nil
		for _, namespace := range slices.Compact(slices.Sorted(slices.Values(namespaces))) {
			errs = append(errs, list(karmada.Query{Resource: karmada.Pauses, Namespace: namespace}))
		}
	}
	for _, err := range append(errs, list(karmada.Query{Resource: karmada.ClusterPauses})) {
		if apierrors.IsForbidden(err) {
			pauses.forbidden = cmp.Or(pauses.forbidden, err)
			pauses.Gap = cmp.Or(pauses.Gap, "pauses that you may not read are left out: "+err.Error())
		} else if err != nil && !apierrors.IsNotFound(err) { // Without the CRDs there are none.
			return nil, err
		}
	}
	return pauses, nil
}

// AllActivePauses is ListPauses for a caller that must see them all.
func AllActivePauses(ctx context.Context, client *karmada.Client) ([]*karmada.Pause, error) {
	pauses, err := ListPauses(ctx, client)
	if err != nil {
		return nil, err
	}
	if pauses.forbidden != nil {
		return nil, pauses.forbidden
	}
	all := slices.Concat(slices.Collect(maps.Values(pauses.byBinding))...)
	slices.SortFunc(all, func(a, b *karmada.Pause) int { return strings.Compare(a.String(), b.String()) })
	return all, nil
}

// PausesFor is ListPauses for the namespaces of some scopes.
func PausesFor(ctx context.Context, client *karmada.Client, scopes []Scope) (*Pauses, error) {
	var namespaces []string
	for _, s := range scopes {
		if namespace := s.resource().Namespace; namespace != "" {
			namespaces = append(namespaces, namespace)
		}
	}
	return ListPauses(ctx, client, namespaces...)
}

// covering returns the resources that cover a binding in a cluster or, if cluster is empty, in any.
func (ps *Pauses) covering(binding karmada.Ref, cluster string) (found []Standing) {
	for _, key := range []karmada.Ref{binding, {Resource: karmada.Bindings, Namespace: binding.Namespace}, {Resource: karmada.ClusterBindings}} {
		for _, p := range ps.byBinding[key] {
			if p.Covers(binding, cluster) {
				found = append(found, standingOf(p))
			}
		}
	}
	return found
}

// Hold reports whether a resource pauses a binding's copy in a cluster.
func (ps *Pauses) Hold(binding karmada.Ref, cluster string) bool {
	return len(ps.covering(binding, cluster)) > 0
}

// On returns the pauses whose scope is exactly s.
func (ps *Pauses) On(ctx context.Context, s Scope) (found []Standing) {
	if s.Cluster == "" {
		found = s.templatePause(ctx)
	}
	exact := s.resource()
	for _, p := range ps.byBinding[exact.Binding()] {
		if p.Spec.Cluster == exact.Spec.Cluster {
			found = append(found, standingOf(p))
		}
	}
	return found
}

// OnDependencies returns the pauses that were made for the dependencies of s.
func (ps *Pauses) OnDependencies(s Scope) (found []Standing) {
	parent := s.Template.String()
	for _, group := range ps.byBinding {
		for _, p := range group {
			if p.Annotations[annotationParent] == parent && p.Spec.Cluster == s.Cluster {
				found = append(found, standingOf(p))
			}
		}
	}
	slices.SortFunc(found, func(a, b Standing) int { return strings.Compare(a.Source, b.Source) })
	return found
}

// Around returns every pause that covers some part of s, whose Works are copies.
func (ps *Pauses) Around(ctx context.Context, s Scope, copies []*Copy) []Standing {
	var found []Standing
	if !s.Wide {
		found = append(s.templatePause(ctx), ps.covering(s.resource().Binding(), s.Cluster)...)
		if len(copies) > 0 { // The pause of a cluster in which it has no copy holds nothing of it.
			found = slices.DeleteFunc(found, func(p Standing) bool {
				return p.resource != nil && p.resource.Spec.Object == nil &&
					!slices.ContainsFunc(copies, func(c *Copy) bool { return p.resource.Covers(c.binding(), c.Cluster()) })
			})
		}
		return found
	}
	found = ps.On(ctx, s)
	for _, c := range copies {
		found = append(found, ps.covering(c.binding(), c.Cluster())...)
	}
	slices.SortFunc(found, func(a, b Standing) int { return strings.Compare(a.Source, b.Source) })
	return slices.CompactFunc(found, func(a, b Standing) bool { return a.Source == b.Source })
}

// Describe joins the first few pauses.
func Describe(pauses []Standing, few int) string {
	texts := make([]string, len(pauses))
	for i, p := range pauses {
		texts[i] = p.String()
	}
	return Summary(texts, few)
}
