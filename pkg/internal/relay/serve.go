package relay

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
)

// Caller is the front end, as the command's process sees it: an event.Sink, an event.Asker, and the writer of results.
type Caller struct {
	reports *sender[report]
	canAsk  bool
	asking  sync.Mutex
	answers chan *event.Answer // closed when the front end has gone
}

// Serve reads an order, and has run carry it out.
func Serve(ctx context.Context, stdin io.Reader, stdout io.Writer, run func(context.Context, *Caller, []string) Exit) error {
	var order Order
	decoder := json.NewDecoder(stdin)
	if err := decoder.Decode(&order); err != nil {
		return fmt.Errorf("this command is only for docker sandbox itself: %w", err)
	}
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	caller := &Caller{
		reports: &sender[report]{encoder: json.NewEncoder(stdout)}, canAsk: order.CanAsk, answers: make(chan *event.Answer, 1),
	}
	go func() {
		caller.readReplies(decoder, interrupt)
		if order.EndsWithCaller {
			interrupt()
		}
	}()
	caller.reports.send(report{Exit: new(run(ctx, caller, order.Args))})
	return nil
}

func (c *Caller) readReplies(decoder *json.Decoder, interrupt func()) {
	defer close(c.answers)
	for {
		var r reply
		switch err := decoder.Decode(&r); {
		case err != nil:
			return
		case r.Interrupt:
			interrupt()
		default:
			c.answers <- r.Answer
		}
	}
}

// Emit implements event.Sink.
func (c *Caller) Emit(e event.Event) { c.reports.send(report{Event: &e}) }

// Write sends results.
func (c *Caller) Write(p []byte) (int, error) {
	c.reports.send(report{Result: p})
	return len(p), nil
}

// CanAsk implements event.Asker.
func (c *Caller) CanAsk() bool { return c.canAsk }

// Ask implements event.Asker. A front end that has gone has declined.
func (c *Caller) Ask(ctx context.Context, question event.Question) (event.Answer, error) {
	if !c.canAsk {
		return event.Nobody{}.Ask(ctx, question)
	}
	c.asking.Lock()
	defer c.asking.Unlock()
	c.reports.send(report{Question: &question})
	select {
	case <-ctx.Done():
		return event.Answer{}, ctx.Err()
	case answer := <-c.answers:
		if answer == nil {
			return event.Answer{}, event.ErrCancelled
		}
		return *answer, nil
	}
}
