// Package pause does all that a pause does to Works. It holds their changes and their deletions in
// admission, keeps their dependencies, and has Karmada sync them again when the pause ends.
package pause

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/lru"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/webhook/internal/events"
	"holdfast.dev/holdfast/webhook/internal/tasks"
	"holdfast.dev/holdfast/webhook/internal/works"
)

// Options are what a Reconciler works with.
type Options struct {
	Client *karmada.Client
	Index  *works.Index
	Hooks  interpreter.PausedHook
	Events *events.Recorder
	Log    *slog.Logger
	// IsLeader reports whether this replica does the routine work.
	IsLeader func() bool
}

// A Reconciler follows the bindings that have held Works.
type Reconciler struct {
	client   *karmada.Client
	index    *works.Index
	hooks    interpreter.PausedHook
	events   *events.Recorder
	log      *slog.Logger
	isLeader func() bool

	queue workqueue.TypedRateLimitingInterface[job]
	// unknownWorks limits the look-ups that requests about Works outside the index can cause.
	unknownWorks *rate.Limiter
	// mentions caches what manifests mention, and done the state for which each binding was last acted on.
	mentions, done *lru.Cache
}

// A job is to reconcile one binding.
type job struct {
	binding karmada.Ref
	// refused is set when this replica has refused a deletion, which no other replica knows.
	refused bool
	// due is set for the end of a pause. Every replica keeps that timer, as a new leader would come too late.
	due int64
}

// NewReconciler returns a Reconciler that decides deletions at once, and reconciles once Run is called.
func NewReconciler(o Options) (*Reconciler, error) {
	r := &Reconciler{
		client: o.Client, index: o.Index, hooks: o.Hooks, events: o.Events, isLeader: o.IsLeader, log: o.Log,
		queue:        workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[job](100*time.Millisecond, 30*time.Second)),
		unknownWorks: rate.NewLimiter(5, 20), mentions: lru.New(2048), done: lru.New(1 << 15),
	}
	return r, o.Index.OnChange(r.workChanged)
}

func (r *Reconciler) workChanged(before, now *works.Work) {
	if now != nil && now.IsMarked() &&
		(before == nil || before.Held.Encode() != now.Held.Encode() || before.Removal.Encode() != now.Removal.Encode()) {
		r.queue.Add(job{binding: now.Binding})
		for _, mark := range []*karmada.Mark{now.Held, now.Removal} {
			if mark != nil && !mark.Until.IsZero() {
				r.queue.AddAfter(job{binding: now.Binding, due: mark.Until.Unix()}, time.Until(mark.Until))
			}
		}
	}
	if before == nil || !before.IsMarked() || !before.CanHaveDependencies() || now != nil && now.IsMarked() {
		return
	}
	// A parent is free again, so its dependencies may be too.
	for _, w := range r.index.Marked() {
		if w.Removal != nil && w.IsBeside(before) {
			r.queue.Add(job{binding: w.Binding})
		}
	}
}

// Run reconciles until ctx ends.
func (r *Reconciler) Run(ctx context.Context) {
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			for r.next(ctx) {
			}
		})
	}
	r.poll(ctx)
	r.queue.ShutDown()
	workers.Wait()
}

// poll looks at the marked bindings in turn. Under a Lazy policy, removing the label wakes nothing,
// and no watch of bounded size covers templates of every kind.
func (r *Reconciler) poll(ctx context.Context) {
	const betweenRounds, perBinding = 3 * time.Second, 100 * time.Millisecond
	for tasks.Sleep(ctx, betweenRounds) {
		seen := map[karmada.Ref]bool{}
		for _, w := range r.index.Marked() {
			if !seen[w.Binding] && r.isLeader() && tasks.Sleep(ctx, perBinding) {
				seen[w.Binding] = true
				r.queue.Add(job{binding: w.Binding})
			}
		}
	}
}

func (r *Reconciler) next(ctx context.Context) bool {
	j, closed := r.queue.Get()
	if closed {
		return false
	}
	defer r.queue.Done(j)
	if !j.refused && j.due == 0 && !r.isLeader() {
		return true
	}
	attempt, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if err := r.reconcile(attempt, j.binding); err != nil && ctx.Err() == nil {
		r.log.Warn("cannot follow a pause", "binding", j.binding.String(), "error", err)
		r.queue.AddRateLimited(j)
	} else {
		r.queue.Forget(j)
	}
	return true
}
