package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"holdfast.dev/holdfast/internal/karmada"
)

// RecentlyDropped describes the edits that were overwritten in the last day, and are not back.
func RecentlyDropped(ctx context.Context, client *karmada.Client, s Selection) (dropped []string, err error) {
	var labelled []Object
	if s.Labels != "" {
		if labelled, err = Select(ctx, client, s, func(string, int, int) {}); err != nil {
			return nil, err
		}
	}
	causes := []karmada.EndCause{karmada.CauseOptOut, karmada.CauseConflictLost, karmada.CauseNotKept}
	err = s.records(ctx, client, "", func(record *karmada.MemberEdit) {
		t := record.Spec.Template
		if s.Labels != "" && !slices.ContainsFunc(labelled, func(o Object) bool { return o.Template == t.Unversioned() }) {
			return
		}
		for _, r := range record.Revisions() {
			if r.End != nil && slices.Contains(causes, r.End.Cause) && time.Since(r.End.Time) < 24*time.Hour && record.Lacks(r) {
				dropped = append(dropped, fmt.Sprintf("%s in %s: an edit was dropped %s (%s); see holdfast history", t, record.Spec.Cluster, Ago(r.End.Time), r.End.Cause))
			}
		}
	})
	return dropped, err
}
