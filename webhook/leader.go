package webhook

import (
	"context"
	"crypto/rand"
	"os"
	"time"

	coordination "k8s.io/api/coordination/v1"

	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"holdfast.dev/holdfast/internal/karmada"
)

// campaign competes for the Lease until ctx ends, and calls elected each time it wins. A replica
// that loses the Lease goes on answering and competes again, so an API server outage ends no process.
func (l *link) campaign(ctx context.Context, elected func()) error {
	config := rest.CopyConfig(l.Karmada)
	config.Timeout = 3 * time.Second
	leases, err := coordinationv1.NewForConfig(config)
	if err != nil {
		return err
	}
	host, _ := os.Hostname() // Only helps a reader of the Lease.
	meta := karmada.OwnMeta(l.Namespace, karmada.Name)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta: meta, Labels: meta.Labels, Client: leases,
			LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + rand.Text()[:8]},
		},
		// Short, because all that a leader does is harmless when two do it at once.
		LeaseDuration: 6 * time.Second, RenewDeadline: 4 * time.Second, RetryPeriod: time.Second,
		ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(term context.Context) {
				l.leading.Store(true)
				elected()
				<-term.Done()
				l.leading.Store(false)
			},
			OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		return err
	}
	l.background.Go(func() {
		for ctx.Err() == nil {
			elector.Run(ctx)
		}
	})
	return nil
}

// recoverFromOutage takes the Lease's last renewal for the last moment in which a server answered.
func (l *link) recoverFromOutage(ctx context.Context) error {
	lease, err := karmada.Find[coordination.Lease](ctx, l.client, karmada.Ref{Resource: karmada.Leases, Namespace: l.Namespace, Name: karmada.Name})
	if lease == nil || lease.Spec.RenewTime == nil {
		return err
	}
	const margin = 2 * time.Second // The API server records writes to the second.
	since := lease.Spec.RenewTime.Add(-margin)
	l.background.Go(func() {
		// The second round is for a Service, which takes some seconds to send requests to a new Pod.
		for _, delay := range []time.Duration{100 * time.Millisecond, 10 * time.Second} {
			select {
			case <-ctx.Done():
				return
			case <-time.After(delay):
			}
			if err := l.keeper.Recover(ctx, since); err != nil && ctx.Err() == nil {
				l.log.Warn("some objects may wait for Karmada's next retry", "error", err)
			}
		}
	})
	return nil
}
