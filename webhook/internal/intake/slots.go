package intake

import (
	"context"
	"sync"
)

// slots count the buffers of a tier that are in use. One address gets at most half of them, so that
// a client that stalls in many bodies leaves room for the others.
type slots struct {
	all chan struct{}

	mutex  sync.Mutex
	shares map[string]*share
}

// A share exists while an address has a slot or waits for one.
type share struct {
	taken chan struct{}
	users int
}

func newSlots(count int) *slots {
	return &slots{all: make(chan struct{}, count), shares: map[string]*share{}}
}

// take reports false if ctx ends while it waits.
func (s *slots) take(ctx context.Context, address string) bool {
	own := s.use(address, 1)
	if send(ctx, own.taken) {
		if send(ctx, s.all) {
			return true
		}
		<-own.taken
	}
	s.use(address, -1)
	return false
}

func (s *slots) give(address string) {
	<-s.all
	<-s.use(address, -1).taken
}

func (s *slots) use(address string, users int) *share {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	own := s.shares[address]
	if own == nil {
		own = &share{taken: make(chan struct{}, cap(s.all)/2)}
		s.shares[address] = own
	}
	if own.users += users; own.users == 0 {
		delete(s.shares, address)
	}
	return own
}

// send succeeds whenever there is room, even after ctx has ended.
func send(ctx context.Context, to chan<- struct{}) bool {
	select {
	case to <- struct{}{}:
		return true
	default:
	}
	select {
	case to <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}
