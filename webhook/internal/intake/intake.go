// Package intake reads request bodies within a fixed amount of memory, however many clients there
// are and however slowly they send.
package intake

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// MaxBody fits two 1.5 MiB objects, etcd's limit, with every byte escaped as \u00XX.
	MaxBody = 18<<20 + 64<<10

	// smallBody is the size up to which a body never waits.
	smallBody = 16 << 10
	// maxInFlight is how many bytes of larger bodies are handled at once. Parsing the densest JSON takes
	// some 30 times its size. No body counts for more than half, so one cannot block all others.
	maxInFlight = 8 << 20

	// A client has readTimeout to send each readChunk bytes.
	readTimeout = 2 * time.Second
	readChunk   = 64 << 10
	// maxReadTime, for the whole body, is more than Karmada ever waits for an answer.
	maxReadTime = 10 * time.Second
)

// The errors for a body that is refused. One that is cut short gives the read error.
var (
	ErrTooLarge = fmt.Errorf("the request body is larger than %d bytes", MaxBody)
	ErrBusy     = errors.New("the server is busy with other large requests; try again")
)

// A tier is the buffers of one size.
type tier struct {
	size int
	// slots is nil for the first tier.
	slots   *slots
	buffers sync.Pool
}

// An Intake moves a body into ever larger buffers as its bytes arrive, whatever its Content-Length.
// So a client occupies little more memory than it has sent, and one that waits never blocks a higher tier.
// All slots together are 192 MiB.
type Intake struct {
	tiers    []*tier
	inFlight *semaphore.Weighted
}

// New returns an Intake that has allocated nothing yet.
func New() *Intake {
	in := &Intake{tiers: []*tier{{size: smallBody}}, inFlight: semaphore.NewWeighted(maxInFlight)}
	for _, t := range [][2]int{{64 << 10, 256}, {256 << 10, 112}, {1 << 20, 48}, {4 << 20, 16}, {MaxBody + 1, 2}} {
		in.tiers = append(in.tiers, &tier{size: t[0], slots: newSlots(t[1])})
	}
	return in
}

// A Body must be released, and is not valid after that.
type Body struct {
	Bytes []byte

	in      *Intake
	address string
	tier    *tier
	buffer  *[]byte
	weight  int64
}

// Read returns the request's body, once there is room to work on it. It waits for that until ctx ends.
func (in *Intake) Read(ctx context.Context, w http.ResponseWriter, r *http.Request) (*Body, error) {
	if r.ContentLength > MaxBody {
		return nil, ErrTooLarge
	}
	address, _, _ := net.SplitHostPort(r.RemoteAddr)
	b := &Body{in: in, address: address}
	if err := b.read(ctx, http.NewResponseController(w), r); err != nil {
		b.Release()
		return nil, err
	}
	return b, nil
}

func (b *Body) read(ctx context.Context, connection *http.ResponseController, r *http.Request) error {
	start := time.Now()
	for _, t := range b.in.tiers {
		if err := b.moveTo(ctx, t); err != nil {
			return err
		}
		for chunkEnd := 0; len(b.Bytes) < t.size; {
			if len(b.Bytes) >= chunkEnd {
				// A test's recorder has no deadlines, and needs none.
				chunkEnd, _ = len(b.Bytes)+readChunk, connection.SetReadDeadline(time.Now().Add(min(readTimeout, maxReadTime-time.Since(start))))
			}
			n, err := r.Body.Read(b.Bytes[len(b.Bytes):t.size])
			if b.Bytes = b.Bytes[:len(b.Bytes)+n]; errors.Is(err, io.EOF) && len(b.Bytes) <= MaxBody {
				return b.awaitTurn(ctx)
			} else if err != nil && !errors.Is(err, io.EOF) {
				return fmt.Errorf("the request body is cut short after %d bytes: %w", len(b.Bytes), err)
			}
		}
	}
	return ErrTooLarge
}

func (b *Body) moveTo(ctx context.Context, t *tier) error {
	if t.slots != nil && !t.slots.take(ctx, b.address) {
		return ErrBusy
	}
	buffer, _ := t.buffers.Get().(*[]byte)
	if buffer == nil {
		buffer = new(make([]byte, 0, t.size))
	}
	moved := (*buffer)[:len(b.Bytes)]
	copy(moved, b.Bytes)
	b.Release()
	b.Bytes, b.tier, b.buffer = moved, t, buffer
	return nil
}

func (b *Body) awaitTurn(ctx context.Context) error {
	if len(b.Bytes) <= smallBody {
		return nil
	}
	weight := int64(min(len(b.Bytes), maxInFlight/2))
	if !b.in.inFlight.TryAcquire(weight) && b.in.inFlight.Acquire(ctx, weight) != nil {
		return ErrBusy
	}
	b.weight = weight
	return nil
}

// Answered lets the next body be worked on. This one keeps its buffer while the answer is written,
// which bounds the answers that slow readers can leave in memory.
func (b *Body) Answered() {
	if b.weight > 0 {
		b.in.inFlight.Release(b.weight)
	}
	b.weight = 0
}

// Release gives the memory to the next request. It may be called again.
func (b *Body) Release() {
	b.Answered()
	if b.tier != nil {
		if b.tier.buffers.Put(b.buffer); b.tier.slots != nil {
			b.tier.slots.give(b.address)
		}
	}
	*b = Body{in: b.in, address: b.address}
}
