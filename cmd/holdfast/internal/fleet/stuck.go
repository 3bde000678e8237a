package fleet

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/internal/karmadakeys"
)

// Stuck is why Karmada cannot update a copy.
type Stuck struct {
	Cause   karmada.StuckCause `json:"cause"`
	Message string             `json:"message"`
}

func (o Object) stuck(message string) *Stuck {
	cause := karmada.StuckCauseIn(message, o.Template)
	switch cause {
	case "":
		return nil
	case karmada.StuckDetached, karmada.StuckNotAdopted:
		message = "the member's object lacks the label " + karmadakeys.Managed + ": it is the member's own, or has been replaced; set conflictResolution: Overwrite"
	case karmada.StuckImmutable:
		message = "the copy is immutable; export its edits, then delete it in the member"
	case karmada.StuckHook:
		if i := strings.Index(message, o.String()+": "); i >= 0 {
			message = message[i:]
		} else if i := strings.Index(message, karmada.LabelBypass+": "); i >= 0 {
			message, _, _ = strings.Cut(message[i:], "\n") // Karmada adds Lua's stack.
		}
	case karmada.StuckOther:
	}
	return &Stuck{cause, message}
}

// explainUnmanaged tells a member's own object from a copy that has lost its label, which only the Work
// can. For a caller who may not read that, the message goes on naming both.
func explainUnmanaged(ctx context.Context, client *karmada.Client, objects []Object, rows []Row) error {
	unmanaged := map[karmada.Ref]map[string]*Stuck{}
	for _, row := range rows {
		if binding := row.Binding(); row.Stuck != nil && row.Stuck.Cause == karmada.StuckDetached {
			if unmanaged[binding] == nil {
				unmanaged[binding] = map[string]*Stuck{}
			}
			unmanaged[binding][row.Cluster] = row.Stuck
		}
	}
	objects = slices.DeleteFunc(slices.Clone(objects), func(o Object) bool { return unmanaged[o.Template.Binding()] == nil })
	_, err := Selection{}.Copies(ctx, client, objects, func(c *Copy) bool {
		switch stuck := unmanaged[karmada.BindingOf(c.Work.Annotations)][c.Cluster()]; {
		case stuck == nil:
		case c.Work.HasHadCopy():
			stuck.Message = "the copy lacks the label " + karmadakeys.Managed + ", as after kubectl replace; put it back, or set conflictResolution: Overwrite"
		default:
			*stuck = Stuck{karmada.StuckNotAdopted, "the member has its own object, which Karmada has not taken over; to adopt it, opt the template in, then set conflictResolution: Overwrite"}
		}
		return false
	})
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

// whyNotPropagated explains an object that is in no cluster.
func (o Object) whyNotPropagated() string {
	switch {
	case o.Binding != nil:
		return "Karmada has scheduled it to no cluster; see its binding's conditions"
	case !karmada.PropagatesFrom(o.Namespace):
		return SkippedNamespace(o.Namespace)
	default:
		return "no PropagationPolicy has selected it"
	}
}

// SkippedNamespace explains a namespace for which karmada.PropagatesFrom is false.
func SkippedNamespace(name string) string {
	return "by default Karmada propagates nothing from the namespace " + name
}
