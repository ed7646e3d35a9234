package monitor

import (
	"context"
	"sync"
)

// Monitor guards some state, and lets goroutines wait for it to change. The zero value is ready for use.
type Monitor struct {
	mu      sync.Mutex
	changed chan struct{}
}

// Change runs a function under the lock, and wakes those who wait.
func (m *Monitor) Change(change func()) {
	_ = m.When(context.Background(), func() bool { return true }, change)
}

// When waits until a condition holds, and then runs change under the same lock. It fails only when ctx ends first.
func (m *Monitor) When(ctx context.Context, holds func() bool, change func()) error {
	m.mu.Lock()
	for !holds() {
		if m.changed == nil {
			m.changed = make(chan struct{})
		}
		changed := m.changed
		m.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		m.mu.Lock()
	}
	defer m.mu.Unlock()
	change()
	if m.changed != nil {
		close(m.changed)
		m.changed = nil
	}
	return nil
}
