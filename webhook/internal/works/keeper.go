package works

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/lru"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/webhook/internal/events"
)

// A Keeper follows the Works that pauses hold.
type Keeper struct {
	client  *karmada.Client
	index   *Index
	hooks   interpreter.PausedHook
	events  *events.Recorder
	log     *slog.Logger
	leading func() bool

	queue     workqueue.TypedRateLimitingInterface[job]
	strangers *rate.Limiter
	// mentions caches what manifests mention, and done what has been done for a binding's state.
	mentions, done *lru.Cache
}

// A job is to look at a binding that has marked Works.
type job struct {
	binding karmada.Ref
	// refused is set when this replica has refused a deletion, which no other replica knows.
	refused bool
	// due is set for the end of a pause. Every replica keeps it, as a new leader would come too late.
	due int64
}

// NewKeeper returns a Keeper that does its routine work only while leading reports true.
func NewKeeper(client *karmada.Client, index *Index, hooks interpreter.PausedHook, recorder *events.Recorder,
	leading func() bool, log *slog.Logger,
) (*Keeper, error) {
	k := &Keeper{
		client: client, index: index, hooks: hooks, events: recorder, leading: leading, log: log,
		queue:     workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[job](100*time.Millisecond, 30*time.Second)),
		strangers: rate.NewLimiter(5, 20), mentions: lru.New(2048), done: lru.New(1 << 15),
	}
	_, err := index.informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(now any) { k.notice(nil, now) },
		UpdateFunc: k.notice,
		DeleteFunc: func(before any) { k.notice(before, nil) },
	})
	return k, err
}

func (k *Keeper) notice(beforeObject, nowObject any) {
	before, _ := beforeObject.(*entry)
	now, _ := nowObject.(*entry)
	if now != nil && now.marked() &&
		(before == nil || before.held.Encode() != now.held.Encode() || before.removal.Encode() != now.removal.Encode()) {
		k.queue.Add(job{binding: now.binding})
		for _, hold := range []*karmada.Hold{now.held, now.removal} {
			if hold != nil && !hold.Until.IsZero() {
				k.queue.AddAfter(job{binding: now.binding, due: hold.Until.Unix()}, time.Until(hold.Until))
			}
		}
	}
	if before == nil || !before.marked() || !before.canDepend() || now != nil && now.marked() {
		return
	}
	// A parent is free again, so its dependencies may be too.
	for _, e := range k.index.find(byMark, "") {
		if e.removal != nil && e.neighbourhood() == before.neighbourhood() {
			k.queue.Add(job{binding: e.binding})
		}
	}
}

// Run works until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			for k.next(ctx) {
			}
		})
	}
	k.poll(ctx)
	k.queue.ShutDown()
	workers.Wait()
}

// poll looks at the marked bindings in turn. Under a Lazy policy, removing the label wakes nothing,
// and no watch of bounded size covers templates of every kind.
func (k *Keeper) poll(ctx context.Context) {
	const pause, perBinding = 3 * time.Second, 100 * time.Millisecond
	for sleep(ctx, pause) {
		seen := map[karmada.Ref]bool{}
		for _, e := range k.index.find(byMark, "") {
			if !seen[e.binding] && k.leading() && sleep(ctx, perBinding) {
				seen[e.binding] = true
				k.queue.Add(job{binding: e.binding})
			}
		}
	}
}

func (k *Keeper) next(ctx context.Context) bool {
	j, closed := k.queue.Get()
	if closed {
		return false
	}
	defer k.queue.Done(j)
	if !j.refused && j.due == 0 && !k.leading() {
		return true
	}
	attempt, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if err := k.reconcile(attempt, j.binding); err != nil && ctx.Err() == nil {
		k.log.Warn("cannot follow a pause", "binding", j.binding.String(), "error", err)
		k.queue.AddRateLimited(j)
	} else {
		k.queue.Forget(j)
	}
	return true
}

// sleep reports whether ctx is still alive after d.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
