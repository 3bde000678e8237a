package webhook

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/webhook/internal/certs"
	"holdfast.dev/holdfast/webhook/internal/events"
	"holdfast.dev/holdfast/webhook/internal/register"
	"holdfast.dev/holdfast/webhook/internal/works"
)

// A link is all that a server does on Karmada. Answers to Retain never wait for it.
type link struct {
	*server
	client *karmada.Client
	index  *works.Index
	keeper *works.Keeper
	events *events.Recorder

	// installation is the UID of the ConfigMap whose existence allows writes.
	installation          types.UID
	leading               atomic.Bool
	registering, sweeping *chore
}

// connect prepares what answers depend on. It gives up when ctx ends, and leaves running what must
// go on while the server is alive.
func (s *server) connect(ctx, alive context.Context) (*link, error) {
	config := rest.CopyConfig(s.Karmada)
	if config.QPS == 0 {
		// A deletion takes two reads, and this keeps up with Karmada's own default of 40 requests a second.
		config.QPS, config.Burst = 200, 400
	}
	l := &link{server: s}
	var err error
	if l.client, err = karmada.NewClient(config); err != nil {
		return nil, fmt.Errorf("--karmada-kubeconfig: %w", err)
	}
	if err := l.client.Check(ctx); err != nil {
		return nil, err
	}
	if err := l.client.CheckRights(ctx, l.rights()); err != nil {
		return nil, err
	}
	if err := l.install(ctx); err != nil {
		return nil, err
	}
	l.events = events.NewRecorder(l.client, l.log)
	l.registering, l.sweeping = newChore("register"), newChore("stamp Works")
	if s.certs == nil {
		if err := l.manageCerts(ctx, alive); err != nil {
			return nil, err
		}
	}
	if err := l.watchScripts(ctx, alive); err != nil {
		return nil, err
	}
	return l, l.watchWorks(ctx, alive)
}

func (l *link) watchWorks(ctx, alive context.Context) (err error) {
	if l.index, err = works.NewIndex(l.client); err != nil {
		return err
	}
	if l.keeper, err = works.NewKeeper(l.client, l.index, l.hooks, l.events, l.leading.Load, l.log); err != nil {
		return err
	}
	l.metrics.Gauge("held_works", "Works that a pause holds.", func() float64 {
		held, _ := l.index.Held()
		return float64(held)
	})
	l.metrics.Gauge("waiting_works", "Held Works for which a change waits.", func() float64 {
		_, waiting := l.index.Held()
		return float64(waiting)
	})
	for _, run := range []func(context.Context){l.events.Run, l.index.Run, l.keeper.Run} {
		l.background.Go(func() { run(alive) })
	}
	return awaitSync(ctx, "Works", l.index.Synced)
}

func awaitSync(ctx context.Context, what string, synced cache.InformerSynced) error {
	const patience = 2 * time.Minute
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if !cache.WaitForCacheSync(ctx.Done(), synced) {
		return fmt.Errorf("Karmada has not listed its %s within %s", what, patience)
	}
	return nil
}

func (l *link) manageCerts(ctx, alive context.Context) error {
	managed := &certs.Managed{
		Client: l.client, Namespace: l.Namespace, Hosts: l.hosts(), CALifetime: l.CALifetime, LeafLifetime: l.CertLifetime,
		Published: func(ctx context.Context) ([][]byte, error) { return register.Published(ctx, l.client) },
	}
	if err := managed.Sync(ctx, true); err != nil {
		return err
	}
	l.certs = managed
	renewing := newChore("renew certificates")
	renew := func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, min(max(managed.Interval(), time.Second), 10*time.Second))
		defer cancel()
		before := managed.Bundle()
		installed, checkErr := l.isInstalled(ctx)
		err := cmp.Or(checkErr, managed.Sync(ctx, installed))
		if !bytes.Equal(before, managed.Bundle()) {
			l.registering.ask()
		}
		return err
	}
	l.background.Go(func() { renewing.run(alive, managed.Interval(), l.log, renew) })
	return l.client.Watch(alive, karmada.Query{Resource: karmada.Secrets, Namespace: l.Namespace, Name: karmada.CASecret}, renewing.ask)
}

// start registers the server, which can answer by now, and keeps it registered until ctx ends.
// Every replica registers once, so that a restart with new flags need not wait for a dead leader's Lease.
func (l *link) start(ctx context.Context) error {
	if listening, _, _ := net.SplitHostPort(l.Listen); karmada.IsLoopback(listening) && !karmada.IsLoopback(l.urlHost()) {
		l.log.Warn("--listen is on loopback and --url is not: unless something forwards to it, Karmada cannot reach the server and every ConfigMap waits",
			"listen", l.Listen, "url", l.URL)
	}
	if err := l.register(ctx); err != nil {
		return err
	}
	ctx, err := l.untilUninstalled(ctx)
	if err != nil {
		return err
	}
	for _, resource := range karmada.Configurations {
		if err := l.client.Watch(ctx, karmada.Query{Resource: resource, Name: karmada.Name}, l.registering.ask); err != nil {
			return err
		}
	}
	if err := l.recoverFromOutage(ctx); err != nil {
		return err
	}
	// The interval catches a new ca.crt in --cert-dir.
	l.background.Go(func() { l.registering.run(ctx, 10*time.Second, l.log, l.whileLeading(l.register)) })
	l.background.Go(func() { l.sweeping.run(ctx, 0, l.log, l.whileLeading(l.keeper.Sweep)) })
	l.background.Go(func() { l.scripts.following.run(ctx, 0, l.log, l.whileLeading(l.followScripts)) })
	return l.campaign(ctx, func() {
		l.scripts.following.ask()
		l.registering.ask()
		l.sweeping.ask()
	})
}

func (l *link) whileLeading(do func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		if !l.leading.Load() {
			return nil
		}
		return do(ctx)
	}
}

func (l *link) register(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if installed, err := l.isInstalled(ctx); !installed {
		return err
	}
	changed, err := l.registration().Apply(ctx, l.client)
	if changed && err == nil {
		l.log.Info("registered with Karmada", "url", l.URL)
	}
	if changed {
		l.sweeping.ask() // Works may have been written while the registration was wrong.
	}
	return err
}

func (l *link) registration() register.Registration {
	r := register.Registration{URL: l.URL, Bundle: l.certs.Bundle(), Namespace: l.Namespace}
	r.RetainKinds, r.PausedKinds = l.scripts.Kinds()
	r.RetainKinds = slices.DeleteFunc(r.RetainKinds, func(kind schema.GroupVersionKind) bool {
		err := l.checkKinds(kind)
		if err != nil {
			l.log.Error("a kind that a script selects is not registered", "error", err)
		}
		return err != nil
	})
	r.RetainKinds = append(r.RetainKinds, l.Kinds...)
	for _, hook := range l.Hooks {
		if hook.Retain != nil {
			r.RetainKinds = append(r.RetainKinds, hook.Kinds...)
		}
		if hook.Paused != nil {
			r.PausedKinds = append(r.PausedKinds, hook.Kinds...)
			if len(hook.Kinds) == 0 {
				r.PausedKinds = append(r.PausedKinds, schema.GroupVersionKind{})
			}
		}
	}
	return r
}
