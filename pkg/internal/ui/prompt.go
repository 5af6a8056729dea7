package ui

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// ErrCancelled means that the user declined, or that input ended.
var ErrCancelled = errors.New("cancelled")

// Interactive reports whether questions can be asked.
func (c *Console) Interactive() bool { return c.in != nil }

// Confirm asks a yes-or-no question and returns ErrCancelled for no. Enter alone
// gives byDefault. Without a terminal, the error tells the user to pass flag.
func (c *Console) Confirm(ctx context.Context, question string, byDefault bool, flag string) error {
	hint := " [y/N] "
	if byDefault {
		hint = " [Y/n] "
	}
	if !c.Interactive() {
		return noTerminal(question, flag)
	}
	for {
		answer, err := c.Ask(ctx, question+hint)
		switch answer = strings.ToLower(answer); {
		case err != nil:
			return err
		case answer == "y", answer == "yes", answer == "" && byDefault:
			return nil
		case answer == "n", answer == "no", answer == "":
			return ErrCancelled
		}
		c.Say("Answer y or n.")
	}
}

// Choose offers numbered options, followed by Cancel, and returns the index of
// the chosen one. Without a terminal, the error tells the user to pass flag.
func (c *Console) Choose(ctx context.Context, question string, options []string, flag string) (int, error) {
	if !c.Interactive() {
		return 0, noTerminal(question, flag)
	}
	c.Say("%s", question)
	for i, option := range options {
		c.Say("  %d) %s", i+1, option)
	}
	cancel := len(options) + 1
	c.Say("  %d) Cancel", cancel)
	for {
		answer, err := c.Ask(ctx, "Choice: ")
		if err != nil {
			return 0, err
		}
		switch n, _ := strconv.Atoi(answer); {
		case n == cancel:
			return 0, ErrCancelled
		case n >= 1 && n < cancel:
			return n - 1, nil
		}
		c.Say("Answer with a number from 1 to %d.", cancel)
	}
}

// Ask reads one line of an interactive console.
func (c *Console) Ask(ctx context.Context, prompt string) (string, error) {
	fmt.Fprint(c, Printable(prompt))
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
			fmt.Fprintln(c)
			return "", ErrCancelled
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.midLine = false
		return strings.TrimSpace(line), nil
	case <-ctx.Done():
		fmt.Fprintln(c)
		return "", ctx.Err()
	}
}

func noTerminal(question, flag string) error {
	return fmt.Errorf("no terminal to ask: %s To answer, pass %s", question, flag)
}
