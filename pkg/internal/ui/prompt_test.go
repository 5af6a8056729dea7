package ui

import (
	"context"
	"io"
	"strings"
	"testing"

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
		"no":                    {"n\n", true, ErrCancelled},
		"enter for yes":         {"\n", true, nil},
		"enter for no":          {"\n", false, ErrCancelled},
		"asks again":            {"maybe\ny\n", false, nil},
		"end of input":          {"", true, ErrCancelled},
		"end of input mid-line": {"y", true, ErrCancelled},
		"end after nonsense":    {"maybe\n", true, ErrCancelled},
	} {
		t.Run(name, func(t *testing.T) {
			assert.ErrorIs(t, typing(c.input).Confirm(t.Context(), "Go?", c.byDefault, "-y"), c.want)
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
		"cancel":               {"3\n", 0, ErrCancelled},
		"enter is not a reply": {"\n", 0, ErrCancelled},
		"end of input":         {"", 0, ErrCancelled},
	} {
		t.Run(name, func(t *testing.T) {
			index, err := typing(c.input).Choose(t.Context(), "Which?", []string{"a", "b"}, "--use")
			assert.ErrorIs(t, err, c.err)
			assert.Equal(t, index, c.index)
		})
	}
}

func TestNoTerminalNamesTheFlag(t *testing.T) {
	console := New(Options{Err: io.Discard})
	assert.ErrorContains(t, console.Confirm(t.Context(), "Go?", true, "-y"), "pass -y")
	_, err := console.Choose(t.Context(), "Which?", []string{"a"}, "--use")
	assert.ErrorContains(t, err, "pass --use")
}

func TestInterruptEndsAQuestion(t *testing.T) {
	in, keyboard := io.Pipe()
	defer keyboard.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, New(Options{In: in, Err: io.Discard}).Confirm(ctx, "Go?", true, "-y"), context.Canceled)
}

func TestNoticesCannotDriveTheTerminal(t *testing.T) {
	var out strings.Builder
	New(Options{Err: &out}).Say("%s", "é\t100%d\x1b[2J\r")
	assert.Equal(t, out.String(), "é\t100%d\ufffd[2J\ufffd\n")
}

func TestQuote(t *testing.T) {
	for word, want := range map[string]string{"feature/é-1": "feature/é-1", "": "''", "a$b": "'a$b'", "it's": `'it'\''s'`} {
		assert.Equal(t, Quote(word), want)
	}
}
