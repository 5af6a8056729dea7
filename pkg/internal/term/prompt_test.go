package term

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"gotest.tools/v3/assert"
)

func typing(input string) *Console {
	return New(Options{In: strings.NewReader(input), Err: io.Discard})
}

func TestConfirm(t *testing.T) {
	for name, c := range map[string]struct {
		input     string
		byDefault bool
		want      error
	}{
		"y":                     {"y\n", false, nil},
		"yes, loosely typed":    {" YES \r\n", false, nil},
		"no":                    {"n\n", true, event.ErrCancelled},
		"enter for yes":         {"\n", true, nil},
		"enter for no":          {"\n", false, event.ErrCancelled},
		"asks again":            {"maybe\ny\n", false, nil},
		"end of input":          {"", true, event.ErrCancelled},
		"end of input mid-line": {"y", true, event.ErrCancelled},
		"end after nonsense":    {"maybe\n", true, event.ErrCancelled},
	} {
		t.Run(name, func(t *testing.T) {
			assert.ErrorIs(t, event.Confirm(t.Context(), typing(c.input), event.Question{Text: "Go?", YesByDefault: c.byDefault}), c.want)
		})
	}
}

func TestChoose(t *testing.T) {
	for name, c := range map[string]struct {
		input string
		index int
		err   error
	}{
		"first":                {"1\n", 0, nil},
		"asks again":           {"0\n4\nx\n2\n", 1, nil},
		"cancel":               {"3\n", 0, event.ErrCancelled},
		"enter is not a reply": {"\n", 0, event.ErrCancelled},
		"end of input":         {"", 0, event.ErrCancelled},
	} {
		t.Run(name, func(t *testing.T) {
			index, err := event.Choose(t.Context(), typing(c.input), event.Question{Text: "Which?", Choices: []string{"a", "b"}})
			assert.ErrorIs(t, err, c.err)
			assert.Equal(t, index, c.index)
		})
	}
}

func TestNoTerminalNamesTheFlag(t *testing.T) {
	console := New(Options{Err: io.Discard})
	assert.ErrorContains(t, event.Confirm(t.Context(), console, event.Question{Text: "Go?", YesByDefault: true, Flag: "-y"}), "pass -y")
	_, err := event.Choose(t.Context(), console, event.Question{Text: "Which?", Choices: []string{"a"}, Flag: "--use"})
	assert.ErrorContains(t, err, "pass --use")
}

func TestInterruptEndsAQuestion(t *testing.T) {
	in, keyboard := io.Pipe()
	defer keyboard.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, event.Confirm(ctx, New(Options{In: in, Err: io.Discard}), event.Question{Text: "Go?", YesByDefault: true}), context.Canceled)
}

func TestNoticesCannotDriveTheTerminal(t *testing.T) {
	for name, width := range map[string]func() int{"terminal": func() int { return 80 }, "pipe": nil} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			event.Reporter{Sink: New(Options{Err: &out, Width: width})}.Warn("%s", "é\t100%d\x1b[2J\r")
			assert.Equal(t, out.String(), "warning: é\t100%d\ufffd[2J\ufffd\n")
		})
	}
}
