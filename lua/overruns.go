package lua

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"holdfast.dev/holdfast/interpreter/tree"
)

const (
	// An input on which a script has run out of time fails at once for a back-off, which doubles each time.
	firstBackOff, longestBackOff = time.Minute, 16 * time.Minute
	// For so many timeouts after that, the script's other inputs get only a share of their time. Most need
	// less, and those that loop too then hold up none of Karmada's workers.
	waryTimeouts, waryShare = 10, 50
	maxOverruns             = 4096
)

// overruns remembers where one version of a script has run out of time. The zero value knows of none.
type overruns struct {
	mutex     sync.Mutex
	waryUntil time.Time
	byInput   map[uint64]overrun
}

type overrun struct {
	err     error
	until   time.Time
	backOff time.Duration
}

// An input is the arguments of a call.
type input []tree.Value

func (in input) sum() uint64 { return xxhash.Sum64(tree.NewList(in...).AppendJSON(nil)) }

// refusal returns the error for an input that is backing off, or nil.
func (o *overruns) refusal(in input, now time.Time) error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	maps.DeleteFunc(o.byInput, func(_ uint64, old overrun) bool { return now.Sub(old.until) > longestBackOff })
	if len(o.byInput) == 0 {
		return nil
	}
	if last := o.byInput[in.sum()]; now.Before(last.until) {
		return last.err
	}
	return nil
}

// allowance returns how long a call may run that starts now.
func (o *overruns) allowance(timeout time.Duration, now time.Time) time.Duration {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if now.Before(o.waryUntil) {
		return timeout / waryShare
	}
	return timeout
}

// note records that a call has used up its allowance, and returns the error to give for its input.
func (o *overruns) note(in input, err error, allowed, timeout time.Duration, now time.Time) error {
	key := in.sum()
	o.mutex.Lock()
	defer o.mutex.Unlock()
	next := o.byInput[key]
	if allowed < timeout {
		next.err = fmt.Errorf("%w, which is all that it gets while it runs out of time on other objects", err)
		next.until = o.waryUntil
	} else {
		next.backOff = min(max(2*next.backOff, firstBackOff), longestBackOff)
		next.err = fmt.Errorf("%w; it is not tried again for %s, unless the script or the object changes", err, next.backOff)
		next.until, o.waryUntil = now.Add(next.backOff), now.Add(waryTimeouts*timeout)
	}
	if o.byInput == nil {
		o.byInput = map[uint64]overrun{}
	}
	if _, known := o.byInput[key]; known || len(o.byInput) < maxOverruns {
		o.byInput[key] = next
	}
	return next.err
}
