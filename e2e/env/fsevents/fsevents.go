// Package fsevents takes the place of the real one in builds for macOS without
// cgo. Compose imports it for `watch`, which the plugin does not call, and the
// real one can be compiled only against Apple's SDK.
package fsevents

import (
	"errors"
	"time"
)

// The flags that Compose names.
const (
	FileEvents = 1 << iota
	IgnoreSelf
	ItemIsDir
	ItemCreated
)

// Event is a change to a file.
type Event struct {
	Path  string
	Flags uint32
}

// EventStream is a stream that cannot be started.
type EventStream struct {
	Events  chan []Event
	Paths   []string
	Flags   uint32
	EventID uint64
	Latency time.Duration
}

// Start always fails.
func (*EventStream) Start() error {
	return errors.New("this build cannot watch files; build it on macOS")
}

// Stop has nothing to stop.
func (*EventStream) Stop() {}

// LatestEventID returns 0, as there are no events.
func LatestEventID() uint64 { return 0 }
