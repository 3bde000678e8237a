package fleet

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/internal/karmadakeys"
	"holdfast.dev/holdfast/interpreter"
)

// A Row is the state of one object in one cluster. Its cluster is empty if the object is in none.
type Row struct {
	karmada.Template
	Cluster string `json:"cluster,omitempty"`
	karmada.CopyStatus
	// Unreported is set if the copy may have edits that its status does not show.
	Unreported bool   `json:"unreported,omitempty"`
	Pause      *Pause `json:"pause,omitempty"`
	Stuck      *Stuck `json:"stuck,omitempty"`
}

// A Pause says why a copy's Work is held.
type Pause struct {
	Reason string    `json:"reason,omitempty"`
	Until  time.Time `json:"until,omitzero"`
	// Waiting is "change", "creation" or "removal" if the resume will do that.
	Waiting string `json:"waiting,omitempty"`
}

// Stuck is why Karmada cannot update a copy.
type Stuck struct {
	// Cause is "detached", "immutable", "hook" or "other".
	Cause   string `json:"cause"`
	Message string `json:"message"`
}

// NeedsAttention reports whether the copy differs from its template, now or at the resume.
func (r Row) NeedsAttention() bool {
	return r.Count()+len(r.Conflicts)+r.OmittedConflicts > 0 || r.Stuck != nil ||
		r.Pause != nil && r.Pause.Waiting != "" || r.MemberOptIn == interpreter.OptInIgnored
}

// A Report is the answer of Status.
type Report struct {
	Rows []Row
	// Gaps say what the caller's rights did not let it see.
	Gaps []string
}

// Status reads the control plane alone. Unless an object is named, it leaves out the copies that
// Holdfast has nothing to do with.
func Status(ctx context.Context, client *karmada.Client, s Selection, progress Progress) (Report, error) {
	var objects []Object
	var held map[karmada.Ref]map[string]marks
	var refusals map[karmada.Ref]string
	var worksErr, eventsErr error
	var group errgroup.Group
	group.Go(func() (err error) {
		objects, err = Select(ctx, client, s, progress)
		return err
	})
	group.Go(func() error {
		held, worksErr = heldWorks(ctx, client)
		refusals, eventsErr = refusedBindings(ctx, client, s.Namespace)
		return nil
	})
	if err := group.Wait(); err != nil {
		return Report{}, err
	}
	var report Report
	for what, err := range map[string]error{"what waits behind a pause": worksErr, "scripts that fail in admission": eventsErr} {
		if apierrors.IsForbidden(err) {
			report.Gaps = append(report.Gaps, what+" is not shown: "+err.Error())
		} else if err != nil {
			return Report{}, err
		}
	}
	if s.Name != "" && len(objects) == 0 {
		return Report{}, NotFound(s)
	}
	for _, o := range objects {
		var ref karmada.Ref
		if o.Binding != nil {
			ref = o.Binding.Ref()
		}
		for _, row := range o.rows(ctx, held[ref], refusals[ref]) {
			if asks := o.Metadata != nil && interpreter.OptsIn(*o.Metadata); asks && row.Cluster != "" && row.Stuck == nil && (row.Pause == nil || row.Pause.Waiting != "creation") {
				row.Unreported = !row.Tracked || hasAnnotation(*o.Metadata, interpreter.AnnotationRetainFields, interpreter.AnnotationScript)
			}
			concerned := row.Tracked || row.Pause != nil || row.MemberOptIn != "" || o.Metadata != nil && interpreter.OptsIn(*o.Metadata) ||
				row.Stuck != nil && row.Stuck.Cause != "other"
			if (concerned || s.Name != "") && (s.Cluster == "" || s.Cluster == row.Cluster) {
				report.Rows = append(report.Rows, row)
			}
		}
	}
	return report, nil
}

func (o Object) rows(ctx context.Context, held map[string]marks, refusal string) []Row {
	shared := Row{Template: o.Template}
	if o.Metadata != nil {
		pause, pauseErr := interpreter.Builtin{}.Paused(ctx, *o.Metadata)
		if pause.Paused {
			shared.Pause = &Pause{Reason: pause.Reason, Until: pause.Until}
		}
		if _, err := interpreter.Stamp(*o.Metadata); cmp.Or(err, pauseErr) != nil {
			refusal = cmp.Or(err, pauseErr).Error()
		}
	}
	if refusal != "" {
		shared.Stuck = &Stuck{"hook", refusal}
	}
	rows := map[string]Row{}
	for _, cluster := range slices.Concat(slices.Collect(maps.Keys(held)), o.Binding.Clusters()) {
		row := shared
		row.Cluster, row.Pause = cluster, held[cluster].pause(shared.Pause)
		rows[cluster] = row
	}
	if len(rows) == 0 {
		return []Row{shared}
	}
	for _, reported := range o.Binding.Status.AggregatedStatus {
		row := rows[reported.ClusterName]
		if row.CopyStatus = karmada.CopyStatus(reported.Status); !reported.Applied && reported.AppliedMessage != "" {
			row.Stuck = o.stuck(reported.AppliedMessage)
		}
		rows[reported.ClusterName] = row
	}
	for cluster, row := range rows {
		// While a removal is refused Karmada writes no Work, so a cluster that has joined has none.
		isNew := !slices.ContainsFunc(o.Binding.Status.AggregatedStatus, func(r karmada.Reported) bool { return r.ClusterName == cluster })
		if _, marked := held[cluster]; shared.Pause != nil && len(held) > 0 && isNew && !marked {
			row.Pause = &Pause{shared.Pause.Reason, shared.Pause.Until, "creation"}
			rows[cluster] = row
		}
	}
	return slices.SortedFunc(maps.Values(rows), func(a, b Row) int { return strings.Compare(a.Cluster, b.Cluster) })
}

// pause prefers what the template says, which is the more recent.
func (m marks) pause(onTemplate *Pause) *Pause {
	mark := cmp.Or(m.held, m.removal)
	if mark == nil {
		return onTemplate
	}
	pause := *cmp.Or(onTemplate, &Pause{Reason: mark.Reason, Until: mark.Until})
	switch {
	case m.removal != nil:
		pause.Waiting = "removal"
	case mark.New:
		pause.Waiting = "creation"
	case mark.Waiting:
		pause.Waiting = "change"
	}
	return &pause
}

func (o Object) stuck(message string) *Stuck {
	switch {
	case strings.Contains(message, "will not manage this resource"):
		return &Stuck{"detached", "the copy lacks the label " + karmadakeys.Managed + ", as after kubectl replace; put it back, or set conflictResolution: Overwrite"}
	case strings.Contains(message, "does not match its own base"):
		return nil // Karmada has started over already.
	case strings.Contains(message, o.String()+": "):
		_, cause, _ := strings.Cut(message, o.String()+": ")
		return &Stuck{"hook", o.String() + ": " + cause}
	case strings.Contains(message, "holdfast.dev"):
		return &Stuck{"hook", message}
	case strings.Contains(message, "field is immutable"):
		return &Stuck{"immutable", "the copy is immutable; export its edits, then delete it in the member"}
	default:
		return &Stuck{"other", message}
	}
}

func heldWorks(ctx context.Context, client *karmada.Client) (map[karmada.Ref]map[string]marks, error) {
	held := map[karmada.Ref]map[string]marks{}
	query := karmada.Query{Resource: karmada.Works, LabelSelector: karmada.LabelHeld, MetadataOnly: true}
	return held, karmada.List(ctx, client, query, func(work *metav1.PartialObjectMetadata) error {
		if binding := karmada.BindingOf(work.Annotations); work.DeletionTimestamp == nil {
			if held[binding] == nil {
				held[binding] = map[string]marks{}
			}
			held[binding][karmada.ClusterOf(work.Namespace)] = marksOf(work.Annotations)
		}
		return nil
	})
}

// refusedBindings finds the bindings whose Works admission refuses. Karmada records that in Events only.
func refusedBindings(ctx context.Context, client *karmada.Client, namespace string) (map[karmada.Ref]string, error) {
	latest := map[karmada.Ref]*corev1.Event{}
	for _, reason := range []string{"SyncWorkFailed", "SyncWorkSucceed"} {
		query := karmada.Query{Resource: karmada.Events, Namespace: namespace, FieldSelector: "involvedObject.kind=ResourceBinding,reason=" + reason}
		err := karmada.List(ctx, client, query, func(e *corev1.Event) error {
			ref := karmada.Ref{Resource: karmada.Bindings, Namespace: e.InvolvedObject.Namespace, Name: e.InvolvedObject.Name}
			if earlier := latest[ref]; (earlier == nil || !e.LastTimestamp.Before(&earlier.LastTimestamp)) &&
				(earlier != nil || strings.Contains(e.Message, "works.holdfast.dev")) {
				latest[ref] = e
			}
			return nil
		})
		if err != nil || len(latest) == 0 {
			return nil, err
		}
	}
	refusals := map[karmada.Ref]string{}
	for ref, e := range latest {
		if strings.Contains(e.Message, "works.holdfast.dev") {
			_, cause, isDenial := strings.Cut(e.Message, "denied the request: ")
			if refusals[ref] = e.Message; isDenial {
				refusals[ref] = cause
			}
		}
	}
	return refusals, nil
}
