package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/interpreter"
)

// CheckHotfixable says why a hot-fix could not keep the edits of a fetched copy.
func (c *Copy) CheckHotfixable(ctx context.Context, client *karmada.Client) error {
	kind := c.Manifest.GroupVersionKind()
	// Someone who may not read the registration goes without the check. The server's confirmation still tells.
	registered, err := client.Registration(ctx)
	switch {
	case err == nil && registered == nil:
		return errors.New("Holdfast is not registered; start the server, and see holdfast doctor")
	case err == nil && !registered.Retains(kind):
		return fmt.Errorf("its kind is not registered, so Karmada would revert any edit; add %s to the server's --kinds", karmada.KindName(kind))
	case c.isSuspended():
		return errors.New("dispatching is suspended, so a hot-fix cannot reach the copy; Karmada reverts no edit until that ends")
	case c.isOptedInByMember(ctx, client):
		return errors.New("the member has opted its copy in, and the end of a hot-fix would remove that opt-in")
	default:
		return nil
	}
}

func (c *Copy) isOptedInByMember(ctx context.Context, client *karmada.Client) bool {
	if c.Status().MemberOptIn == interpreter.OptInActive {
		return true
	}
	if c.Err != nil {
		record, _ := karmada.Find[karmada.MemberEdit](ctx, client, c.recordRef()) // Without one, no edit is known.
		return record != nil && record.Spec.Current != nil && record.Spec.MemberOptIn == interpreter.OptInActive
	}
	return !c.HasBase() && hasAnnotation(c.Member, interpreter.AnnotationBase) &&
		interpreter.Builtin{AllowMemberOptIn: true}.MemberOptIn(c.Member) == interpreter.OptInActive
}

// StartHotfix records a hot-fix. One that stands gets the new end, and the new reason if there is one.
func (c *Copy) StartHotfix(ctx context.Context, client *karmada.Client, reason string, until time.Time) error {
	err := c.setHotfix(ctx, client, func(earlier *karmada.Hotfix) *karmada.Hotfix {
		if earlier == nil || !earlier.IsReadable() {
			earlier = &karmada.Hotfix{Since: time.Now().UTC()}
		}
		return &karmada.Hotfix{Reason: cmp.Or(reason, earlier.Reason), Since: earlier.Since, Until: until.UTC()}
	})
	if h := c.Work.Hotfix(); err != nil || h != nil && h.IsIn(c.Manifest) {
		return err
	}
	return errors.Join(errors.New("the server has not taken it up, as one of an earlier release would not; see holdfast doctor"), c.EndHotfix(ctx, client))
}

// EndHotfix takes the hot-fix off the Work.
func (c *Copy) EndHotfix(ctx context.Context, client *karmada.Client) error {
	err := c.setHotfix(ctx, client, func(*karmada.Hotfix) *karmada.Hotfix { return nil })
	if err == nil && karmada.HasHotfix(c.Manifest) {
		return errors.New("the server has not taken it out of the manifest; see holdfast doctor")
	}
	return err
}

// setHotfix brings the copy's Work and manifest up to date.
func (c *Copy) setHotfix(ctx context.Context, client *karmada.Client, next func(*karmada.Hotfix) *karmada.Hotfix) error {
	return karmada.RetryRace(func() error {
		work, err := karmada.Get[karmada.Work](ctx, client, c.Work.Ref())
		if err != nil {
			return err
		}
		if work, err = client.SetHotfix(ctx, work.Ref(), work.ResourceVersion, next(work.Hotfix())); err != nil {
			return err
		}
		c.Work = work
		c.Manifest, err = work.Manifest()
		return err
	})
}

// AwaitHotfix waits until the server has confirmed the hot-fix, and returns it. Otherwise it says why not.
func (c *Copy) AwaitHotfix(ctx context.Context, client *karmada.Client, timeout time.Duration) (*karmada.Hotfix, error) {
	started, work := c.Work.Hotfix(), c.Work
	err := poll(ctx, timeout, func(round int) (done bool, err error) {
		if work, err = karmada.Get[karmada.Work](ctx, client, c.Work.Ref()); err != nil {
			return false, err
		}
		switch h := work.Hotfix(); {
		case h == nil || !h.Since.Equal(started.Since) || work.DeletionTimestamp != nil:
			return false, errors.New("it has ended meanwhile")
		case h.Confirmed || round%2 == 1:
			return h.Confirmed, nil
		default:
			// Karmada does not ask about a copy that it has just written itself.
			return false, client.Reapply(ctx, work)
		}
	})
	if err != nil {
		return nil, err
	} else if h := work.Hotfix(); h.Confirmed {
		return h, nil
	}
	if applied := meta.FindStatusCondition(work.Status.Conditions, "Applied"); applied != nil && applied.Status == "False" {
		return nil, fmt.Errorf("Karmada cannot write the copy: %s", Redact(applied.Message))
	}
	return nil, fmt.Errorf("Karmada has not asked the server about the copy within %s; the cluster may be down, or another interpreter may answer for the kind", timeout)
}

// AwaitHotfixEnd reports whether the copy has lost its hot-fix in time. It fails if the copy cannot be read.
func (c *Copy) AwaitHotfixEnd(ctx context.Context, client *karmada.Client, timeout time.Duration) (ended bool, err error) {
	if c.Err != nil {
		return false, c.Err
	}
	err = poll(ctx, timeout, func(int) (bool, error) {
		member, err := read(ctx, client, c)
		ended = err == nil && !karmada.HasHotfix(member)
		return ended, err
	})
	return ended, err
}

// hotfixes are those of a fleet, by binding.
type hotfixes map[karmada.Ref][]karmada.HotfixedCopy

func listHotfixes(ctx context.Context, client *karmada.Client) (hotfixes, error) {
	all, err := client.ListHotfixes(ctx)
	byBinding := hotfixes{}
	for _, h := range all {
		byBinding[h.Binding] = append(byBinding[h.Binding], h)
	}
	return byBinding, err
}

// of returns the hot-fix of an object's copy, or nil.
func (x hotfixes) of(o Object, cluster string) *karmada.Hotfix {
	for _, h := range x[o.bindingRef()] {
		if h.Cluster == cluster {
			return h.Hotfix
		}
	}
	return nil
}
