// Package event is how operations talk to whoever runs them. They emit events to a Sink and put
// questions to an Asker, and never touch a terminal themselves.
package event

import "time"

// Event is one thing that happened during an operation.
type Event struct {
	Time    time.Time
	Sandbox string // its id; empty for an event that is not about one sandbox
	Body    Body
}

// Body is what happened: one of this package's types.
type Body interface{ isBody() }

// Message is a body that is shown as text.
type Message interface {
	Body
	// Line returns that text, with nothing in it that could drive a terminal.
	Line() string
}

// Notice is a line for the user to read. Its text may hold anything that a sandbox or a remote wrote.
type Notice struct {
	Text    string
	Warning bool // the user may have to act on it
}

// Output is what another program printed, such as a hook or a build. It need not end at a line's end.
type Output struct{ Data []byte }

// StepBegan says that some work is under way, until the StepEnded with the same ID.
type StepBegan struct {
	ID   uint64
	Text string
	// ShowAfter is how long the step may last before it is worth showing.
	ShowAfter time.Duration
}

// StepEnded says that a step is over, whether or not it succeeded.
type StepEnded struct{ ID uint64 }

func (Notice) isBody()    {}
func (Output) isBody()    {}
func (StepBegan) isBody() {}
func (StepEnded) isBody() {}

// Sink receives events, from any goroutine.
type Sink interface{ Emit(Event) }

// SinkFunc is a function that receives events.
type SinkFunc func(Event)

// Emit calls the function.
func (f SinkFunc) Emit(e Event) { f(e) }
