package event

import (
	"sync"
)

// Buffer is a sink that holds events back, as while another program draws on the terminal.
type Buffer struct {
	mu     sync.Mutex
	events []Event
}

// Emit keeps an event.
func (b *Buffer) Emit(e Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.events = append(b.events, e)
}

// Take returns the events so far, and empties the buffer.
func (b *Buffer) Take() []Event {
	b.mu.Lock()
	defer b.mu.Unlock()
	events := b.events
	b.events = nil
	return events
}
