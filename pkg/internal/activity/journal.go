package activity

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
)

// A journal is numbered files with one event on each line. Only the last two files are kept.
const (
	maxJournalFile = 2 << 20
	// maxEventText is how much of one event's text a journal keeps, in bytes.
	maxEventText = 32 << 10
)

// followInterval is how often a reader looks for changes.
const followInterval = 100 * time.Millisecond

func journalFile(dir string, number int) string {
	return filepath.Join(dir, fmt.Sprintf("events-%d.jsonl", number))
}

type journalWriter struct {
	dir    string
	file   *os.File
	number int
	size   int
}

// write drops an event that it cannot store, since a full disk must not end the agent.
func (w *journalWriter) write(e event.Event) {
	e.Body = shortened(e.Body)
	line, err := json.Marshal(e)
	if err != nil {
		return
	}
	if w.size+len(line) >= maxJournalFile {
		w.close()
		w.number, w.size = w.number+1, 0
		_ = os.Remove(journalFile(w.dir, w.number-2))
	}
	if w.file == nil {
		w.file, _ = os.OpenFile(journalFile(w.dir, w.number), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	}
	written, _ := w.file.Write(append(line, '\n'))
	w.size += written
}

func (w *journalWriter) close() {
	_ = w.file.Close()
	w.file = nil
}

func shortened(body event.Body) event.Body {
	cut := func(text string) string { return text[:min(len(text), maxEventText)] }
	switch body := body.(type) {
	case event.AgentText:
		return event.AgentText{Text: cut(body.Text)}
	case event.AgentTool:
		return event.AgentTool{Call: cut(body.Call)}
	case event.AgentNotice:
		return event.AgentNotice{Text: cut(body.Text)}
	case event.Notice:
		return event.Notice{Text: cut(body.Text), Warning: body.Warning}
	case event.Output:
		return event.Output{Data: body.Data[max(len(body.Data)-maxEventText, 0):]}
	case event.RateLimitBegan:
		body.Outage = cut(body.Outage)
		return body
	}
	return body
}

// Journal reads the events of one record, each once.
type Journal struct {
	record Record
	number int
	offset int64
}

// Journal returns a reader at the oldest event that is kept.
func (r Record) Journal() *Journal { return &Journal{record: r} }

// Read returns the events since the last call.
func (j *Journal) Read() (events []event.Event) {
	// A file is whole once a later one exists, so the files are listed before they are read.
	entries, _ := os.ReadDir(j.record.dir)
	var numbers []int
	for _, entry := range entries {
		var number int
		if _, err := fmt.Sscanf(entry.Name(), "events-%d.jsonl", &number); err == nil && number >= j.number {
			numbers = append(numbers, number)
		}
	}
	for _, number := range slices.Sorted(slices.Values(numbers)) {
		if number > j.number {
			j.number, j.offset = number, 0
		}
		events = append(events, j.readFile()...)
	}
	return events
}

func (j *Journal) readFile() (events []event.Event) {
	file, err := os.Open(journalFile(j.record.dir, j.number))
	if err != nil {
		return nil
	}
	defer file.Close()
	content, _ := io.ReadAll(io.NewSectionReader(file, j.offset, maxJournalFile))
	for line := range bytes.Lines(content) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // it is being written
		}
		j.offset += int64(len(line))
		var e event.Event
		if json.Unmarshal(line, &e) == nil && e.Body != nil {
			events = append(events, e)
		}
	}
	return events
}

// Follow sends each further event to sink until the work has ended, and returns the record as it then is.
func (j *Journal) Follow(ctx context.Context, sink event.Sink) (Record, error) {
	for {
		record, err := j.record.Reread()
		for _, e := range j.Read() {
			sink.Emit(e)
		}
		if err != nil || !record.IsLive() {
			return record, err
		}
		if err := deadline.Sleep(ctx, followInterval); err != nil {
			return record, err
		}
	}
}

// Tail returns the last count of events that show as text, and the other events among them.
func Tail(events []event.Event, count int) []event.Event {
	for at, e := range slices.Backward(events) {
		switch e.Body.(type) {
		case event.Message, event.Output:
			if count--; count < 0 {
				return events[at+1:]
			}
		}
	}
	return events
}
