package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"holdfast.dev/holdfast/internal/karmada"
)

const (
	// requestTimeout is below the lifetime, so that a request that is gone has been answered and has not expired.
	requestTimeout = karmada.RequestLifetime - 15*time.Second
	// saveTime is how long the outcome of an answered request may take to be saved.
	saveTime = 3 * time.Second
)

// CheckWritable says why a fetched copy can be changed neither through the proxy nor by a request.
func (c *Copy) CheckWritable() error {
	switch {
	case c.Err == nil:
		return nil
	case c.Recalled == nil || apierrors.IsForbidden(c.Err) || apierrors.IsUnauthorized(c.Err): // A request is no way around a refusal.
		return fmt.Errorf("cluster %s: %w", c.Cluster(), c.Err)
	case c.Recalled.isLeftOut:
		return fmt.Errorf("cluster %s cannot be reached, and the server cannot change a copy whose kind is not registered", c.Cluster())
	case c.isSuspended():
		return fmt.Errorf("cluster %s cannot be reached, and Karmada cannot change the copy while dispatching is suspended", c.Cluster())
	default:
		return nil
	}
}

// request has the server change keys in its next Retain, and returns once the saved edit shows the outcome.
func (c *Copy) request(ctx context.Context, client *karmada.Client, keys []karmada.RequestedKey) error {
	request := &karmada.EditRequest{Time: time.Now().UTC(), Keys: keys}
	if err := karmada.RetryRace(func() error { return c.submit(ctx, client, request) }); err != nil {
		return err
	}
	var answered time.Time
	var unmet []string
	err := poll(ctx, requestTimeout, func(int) (bool, error) {
		record, err := karmada.Find[karmada.MemberEdit](ctx, client, c.recordRef())
		if err != nil || isOpen(record, request) {
			return false, err
		}
		if answered.IsZero() {
			answered = time.Now()
		}
		if record != nil && record.Spec.State == karmada.Waiting { // That drops the request too.
			return false, errors.New("the cluster has left the placement meanwhile, and its edit waits for it; see holdfast history")
		}
		unmet = c.unmet(c.currentIn(record), keys)
		return unmet == nil || time.Since(answered) > saveTime, nil
	})
	switch {
	case answered.IsZero():
		if err == nil {
			err = fmt.Errorf("no answer within %s; see holdfast status and holdfast doctor", requestTimeout)
		}
		if withdrawErr := c.withdraw(ctx, client, request); withdrawErr != nil {
			return errors.Join(err, fmt.Errorf("the request stays open for up to %s: %w", karmada.RequestLifetime, withdrawErr))
		}
		return fmt.Errorf("the request is withdrawn, and holdfast diff shows whether it took effect: %w", err)
	case err == nil && unmet != nil:
		return fmt.Errorf("the saved edit does not show the change of %s, which may have been edited meanwhile; see holdfast diff", Summary(unmet, 5))
	default:
		return err
	}
}

func (c *Copy) submit(ctx context.Context, client *karmada.Client, request *karmada.EditRequest) error {
	record, err := karmada.Find[karmada.MemberEdit](ctx, client, c.recordRef())
	if err != nil {
		return err
	} else if record == nil {
		record = karmada.NewMemberEdit(karmada.TemplateOf(c.Manifest), c.Cluster())
	}
	if other := record.Spec.Request; other != nil && time.Since(other.Time) < karmada.RequestLifetime {
		return fmt.Errorf("another reset, resolve or restore of this copy began %s; try again when it has ended", Ago(other.Time))
	}
	metav1.SetMetaDataAnnotation(&record.ObjectMeta, karmada.AnnotationEditWork, c.Work.Namespace+"/"+c.Work.Name)
	record.Spec.Request = request
	return client.SaveEdit(ctx, record)
}

// withdraw also works after an interrupt.
func (c *Copy) withdraw(ctx context.Context, client *karmada.Client, request *karmada.EditRequest) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	return karmada.RetryRace(func() error {
		record, err := karmada.Find[karmada.MemberEdit](ctx, client, c.recordRef())
		if err != nil || !isOpen(record, request) {
			return err
		}
		record.Spec.Request = nil
		return client.SaveEdit(ctx, record)
	})
}

func isOpen(record *karmada.MemberEdit, request *karmada.EditRequest) bool {
	return record != nil && record.Spec.Request != nil && record.Spec.Request.Time.Equal(request.Time)
}

// unmet names the keys that the current edit does not show as requested.
func (c *Copy) unmet(current karmada.Revision, keys []karmada.RequestedKey) (names []string) {
	for _, key := range keys {
		if slices.Equal(key.Path, conflictsPath) { // It is no edit.
			continue
		}
		i := slices.IndexFunc(current.Keys, func(saved karmada.SavedKey) bool { return slices.Equal(saved.Path, key.Path) })
		met := i >= 0 && current.NoValues == "" && current.Keys[i].Member.Equal(key.To)
		if key.Reset || key.To.Equal(c.Manifest.Get(key.Path...)) {
			met = i < 0
		}
		for _, saved := range current.Keys { // The key may be a part of a larger edit.
			if n := len(saved.Path); n < len(key.Path) && slices.Equal(saved.Path, key.Path[:n]) {
				met = saved.Member.Get(key.Path[n:]...).Equal(key.To)
			}
		}
		if !met {
			names = append(names, karmada.SavedKey{Path: key.Path}.Name())
		}
	}
	return names
}
