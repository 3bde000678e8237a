package pause

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/internal/karmadakeys"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
	"holdfast.dev/holdfast/webhook/internal/works"
)

// parentMark returns a mark if a paused object in the same cluster still needs w's object.
//
// The binding cannot tell: a parent leaves its requiredBy as soon as the parent's template stops
// naming the dependency. So the parents are found by what their stored manifests mention.
func (r *Reconciler) parentMark(ctx context.Context, w *works.Work, s *source) (*karmada.Mark, error) {
	onlyDependency := s.binding.Spec.Placement == nil
	for _, parent := range r.index.PossibleParents(w) {
		if parent.UID == w.UID {
			continue
		}
		mentions, err := r.mentionsOf(ctx, parent)
		if err != nil {
			return nil, asNoAccess(err)
		}
		if !mentions.names(s.binding.Spec.Resource, onlyDependency) {
			continue
		}
		from, err := r.source(ctx, parent.Binding)
		if err != nil {
			return nil, err
		}
		if from == nil || !onlyDependency && !propagatesDependencies(from.binding) {
			continue
		}
		mark, err := r.templateMark(ctx, from)
		if err != nil {
			return nil, err
		}
		if mark == nil && parent.Held != nil { // An override paused it, or the resume is on its way.
			mark = &karmada.Mark{Version: 1, Reason: from.template.String() + " is held", Until: parent.Held.Until, Waiting: true}
		}
		if mark != nil {
			mark.Reason += " and still needs it"
			return mark, nil
		}
	}
	return nil, nil
}

// pin tells Karmada that a dependency's kept Works are still wanted. It would otherwise go on trying
// to delete them, and meanwhile deliver no change of an object that is not paused itself.
func (r *Reconciler) pin(ctx context.Context, s *source, kept []*works.Work, pause interpreter.Pause) error {
	pinned := s.binding.Pinned()
	var clusters []string
	for _, w := range kept {
		// A pin would scale a workload to zero, since it names no replicas.
		if slices.Contains(pinned, w.Cluster()) || !pause.Paused && s.binding.Spec.Replicas == 0 {
			clusters = append(clusters, w.Cluster())
		}
	}
	if slices.Sort(clusters); slices.Equal(clusters, pinned) {
		return nil
	}
	preserve := false
	if len(clusters) > 0 && s.binding.Spec.Placement == nil {
		work, err := karmada.Get[karmada.Work](ctx, r.client, kept[0].Ref())
		if err != nil {
			return err
		}
		preserve = work.Spec.PreserveResourcesOnDeletion != nil && *work.Spec.PreserveResourcesOnDeletion
	}
	return r.client.Keep(ctx, s.binding, karmada.Kept{Pinned: clusters}, preserve)
}

// propagatesDependencies is also true if the policy said so earlier, as Karmada leaves the annotation.
func propagatesDependencies(b *karmada.Binding) bool {
	return b.Spec.PropagateDeps || b.Annotations[karmadakeys.Dependencies] != ""
}

// mentions maps the names in a manifest to the words around them, in lower case.
type mentions map[string]string

type mentionsKey struct {
	work       types.UID
	generation int64
}

func (r *Reconciler) mentionsOf(ctx context.Context, w *works.Work) (mentions, error) {
	if w.Held != nil && w.Held.New {
		return nil, nil // It runs nowhere, so it needs nothing.
	}
	cached, _ := r.mentions.Get(mentionsKey{w.UID, w.Generation})
	if m, ok := cached.(mentions); ok {
		return m, nil
	}
	work, err := karmada.Find[karmada.Work](ctx, r.client, w.Ref())
	if work == nil {
		return nil, err
	}
	m := mentions{}
	for _, manifest := range work.Spec.Workload.Manifests {
		m.collect(manifest.Without("metadata").Without("kind"), "", "")
	}
	r.mentions.Add(mentionsKey{work.UID, work.Generation}, m)
	return m, nil
}

func (m mentions) collect(v tree.Value, outer, field string) {
	const longestName = 253
	if text := v.Text(); text != "" && len(text) <= longestName {
		if words := strings.ToLower(outer + " " + field + " "); !strings.Contains(m[text], words) {
			m[text] += words
		}
	}
	for _, item := range v.Items() {
		m.collect(item, outer, field)
	}
	for name, value := range v.Fields() {
		if !slices.Contains([]string{"labels", "matchLabels", "selector"}, name) {
			m.collect(value, field+" "+v.Get("kind").Text(), name)
		}
	}
}

// names reports whether the manifest refers to t. References have the kind in a field's name
// (configMapRef.name, secretName) or beside it. A custom resource may do without, so any mention
// counts for an object that is in the cluster for no other reason than that something needs it.
func (m mentions) names(t karmada.Template, anyMention bool) bool {
	words, found := m[t.Name]
	return found && (anyMention || strings.Contains(words, strings.ToLower(t.Kind)))
}
