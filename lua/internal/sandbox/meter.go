package sandbox

import (
	"context"
	"fmt"
	"runtime/metrics"

	glua "github.com/yuin/gopher-lua"
)

// samplePeriod is the number of steps between two looks at the heap. One step allocates at most a
// few KiB, or doubles a table, unless it has called reserve.
const samplePeriod = 512

// A meter enforces the limits of one call. It is the interpreter's context, which makes its Done
// method the one hook that gopher-lua runs before every instruction.
//
// What the whole process has allocated is cheap to read, and bounds what the call can have added.
// Only when that exceeds the next threshold does the meter walk the interpreter, for the real figure.
type meter struct {
	context.Context
	state  *glua.LState
	limits *Limits

	// err is the limit that was exceeded. It stays, whatever the script does with the error.
	err   error
	steps int

	// live is the size at the last walk, when the process had allocated so many bytes.
	live, allocatedAtWalk, allocatedAtStart int64
	// pending is what a library function has built but not handed over yet, and no walk can see.
	pending int64
	isLarge bool
	sample  [1]metrics.Sample
}

func newMeter(ctx context.Context, state *glua.LState, limits *Limits) *meter {
	m := &meter{Context: ctx, state: state, limits: limits, sample: [1]metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}}
	m.allocatedAtStart = m.allocated()
	m.allocatedAtWalk = m.allocatedAtStart
	return m
}

func (m *meter) allocated() int64 {
	metrics.Read(m.sample[:])
	return int64(m.sample[0].Value.Uint64())
}

// Done raises the error itself, so it never needs a channel.
func (m *meter) Done() <-chan struct{} {
	m.step()
	return nil
}

// step counts one unit of work, and ends the call if a limit has been exceeded.
func (m *meter) step() {
	if m.steps++; m.steps >= samplePeriod || m.err != nil {
		m.check(0)
		return
	}
	select {
	case <-m.Context.Done():
		m.check(0)
	default:
	}
}

// reserve ends the call unless it has room for so many more bytes.
func (m *meter) reserve(bytes int64) {
	const bytesPerStep = 2 << 10
	if bytes < samplePeriod*bytesPerStep {
		m.steps += int(bytes / bytesPerStep)
		m.step()
		return
	}
	m.check(bytes)
}

// charge is like reserve, for memory that stays out of the script's reach until clearPending.
func (m *meter) charge(bytes int64) {
	m.pending += bytes
	m.reserve(bytes)
}

func (m *meter) clearPending() { m.pending = 0 }

func (m *meter) check(wanted int64) {
	m.steps = 0
	if m.err == nil {
		m.err = m.measure(wanted)
	}
	if m.err != nil {
		m.state.RaiseError("%s", m.err)
	}
}

func (m *meter) measure(wanted int64) error {
	if m.Context.Err() != nil {
		return context.Cause(m.Context)
	}
	budget := m.limits.memory
	mark := budget
	if !m.isLarge {
		mark = budget / smallShare
	}
	// A call that stays just under its threshold is walked again only after an eighth of that much more.
	allocated := m.allocated()
	if added := allocated - m.allocatedAtWalk + wanted; added < max(mark-m.live-m.pending, mark/8) {
		return nil
	}
	m.live = min(sizeOf(m.state, budget), allocated-m.allocatedAtStart)
	m.allocatedAtWalk = m.allocated()
	switch need := m.live + m.pending + wanted; {
	case need > budget || wanted < 0:
		return m.outOfMemory()
	case need > mark:
		select {
		case m.limits.large <- struct{}{}:
			m.isLarge = true
		case <-m.Context.Done():
			return fmt.Errorf("%w, waiting for memory that other calls held", context.Cause(m.Context))
		}
	}
	return nil
}

func (m *meter) outOfMemory() error {
	return fmt.Errorf("used more than its %g MiB of memory", float64(m.limits.memory)/(1<<20))
}

// abort ends the call in a way that pcall cannot undo.
func (m *meter) abort(err error) {
	if m.err == nil {
		m.err = err
	}
	m.check(0)
}

func (m *meter) close() {
	if m.isLarge {
		<-m.limits.large
	}
}
