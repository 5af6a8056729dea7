package term

import (
	"context"
	"strconv"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// CanAsk reports whether the user's input is a terminal.
func (c *Console) CanAsk() bool { return c.in != nil }

// Ask puts a question to the user. The end of input is never taken for yes.
func (c *Console) Ask(ctx context.Context, q event.Question) (answer event.Answer, err error) {
	switch {
	case !c.CanAsk():
		err = &event.Unanswered{Question: q}
	case q.Kind == event.OneChoice:
		answer.Choice, err = c.choose(ctx, q)
	case q.Kind == event.FreeText:
		answer.Text, err = c.readLine(ctx, q.Text+" ")
	default:
		err = c.confirm(ctx, q)
	}
	return answer, err
}

func (c *Console) confirm(ctx context.Context, q event.Question) error {
	hint := " [y/N] "
	if q.YesByDefault {
		hint = " [Y/n] "
	}
	for {
		answer, err := c.readLine(ctx, q.Text+hint)
		answer = strings.ToLower(answer)
		switch {
		case err != nil:
			return err
		case answer == "y", answer == "yes", answer == "" && q.YesByDefault:
			return nil
		case answer == "n", answer == "no", answer == "":
			return event.ErrCancelled
		}
		c.say("Answer y or n.")
	}
}

// choose offers numbered choices, followed by Cancel.
func (c *Console) choose(ctx context.Context, q event.Question) (int, error) {
	c.say("%s", q.Text)
	for i, choice := range q.Choices {
		c.say("  %d) %s", i+1, choice)
	}
	cancel := len(q.Choices) + 1
	c.say("  %d) Cancel", cancel)
	for {
		answer, err := c.readLine(ctx, "Choice: ")
		if err != nil {
			return 0, err
		}
		switch n, _ := strconv.Atoi(answer); {
		case n == cancel:
			return 0, event.ErrCancelled
		case n >= 1 && n < cancel:
			return n - 1, nil
		}
		c.say("Answer with a number from 1 to %d.", cancel)
	}
}

func (c *Console) readLine(ctx context.Context, prompt string) (string, error) {
	c.write(text.Printable(prompt))
	lines := make(chan string, 1)
	go func() {
		defer close(lines)
		if line, err := c.in.ReadString('\n'); err == nil {
			lines <- line
		}
	}()
	select {
	case line, ok := <-lines:
		if !ok {
			c.write("\n")
			return "", event.ErrCancelled
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.midLine = false
		return strings.TrimSpace(line), nil
	case <-ctx.Done():
		c.write("\n")
		return "", ctx.Err()
	}
}
