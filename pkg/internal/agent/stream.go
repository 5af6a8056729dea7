package agent

import (
	"time"
)

// watchSilence calls onSilence when activity has not been called for limit. A limit of 0 is none.
func watchSilence(limit time.Duration, onSilence func()) (activity, stop func()) {
	if limit <= 0 {
		return func() {}, func() {}
	}
	timer := time.AfterFunc(limit, onSilence)
	return func() { timer.Reset(limit) }, func() { timer.Stop() }
}
