package relay

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
)

// The test binary is its own command.
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] != CommandName {
		os.Exit(m.Run())
	}
	if err := Serve(context.Background(), os.Stdin, os.Stdout, command); err != nil {
		os.Exit(1)
	}
}

func command(ctx context.Context, caller *Caller, args []string) Exit {
	switch args[0] {
	case "print":
		fmt.Fprint(caller, strings.Join(args[1:], "|"))
		fmt.Fprint(os.Stderr, `{"Exit":{"Code":0}}`)
		return Exit{Code: 3, Message: "a conflict"}
	case "ask":
		answer, err := caller.Ask(ctx, event.Question{Text: "Name?", Flag: "--name"})
		return Exit{Message: fmt.Sprint(answer.Text, " ", err)}
	case "wait":
		event.Reporter{Sink: caller}.Say("waiting")
		<-ctx.Done()
		return Exit{Code: 130}
	}
	os.Exit(9)
	return Exit{}
}

type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

type askerFunc func() (event.Answer, error)

func (f askerFunc) Ask(context.Context, event.Question) (event.Answer, error) { return f() }
func (askerFunc) CanAsk() bool                                                { return true }

func run(t *testing.T, asker event.Asker, args ...string) (exit Exit, results, events string) {
	var out, said transcript
	exit = Program{os.Args[0]}.Run(t.Context(), Command{Args: args, Results: &out, Events: event.NewPlain(&said), Asker: asker})
	return exit, out.text.String(), said.text.String()
}

func TestResultsAndStrayOutputStayApart(t *testing.T) {
	prompt := strings.Repeat("more than a command line holds\n", 20000)
	exit, results, events := run(t, nil, "print", "a b", prompt)
	assert.Equal(t, exit, Exit{Code: 3, Message: "a conflict"})
	assert.Assert(t, results == "a b|"+prompt)
	assert.Equal(t, events, `{"Exit":{"Code":0}}`)
}

func TestQuestions(t *testing.T) {
	for want, asker := range map[string]event.Asker{
		"Ada <nil>":   askerFunc(func() (event.Answer, error) { return event.Answer{Text: "Ada"}, nil }),
		"cancelled":   askerFunc(func() (event.Answer, error) { return event.Answer{}, event.ErrCancelled }),
		"pass --name": nil,
	} {
		exit, _, _ := run(t, asker, "ask")
		assert.Check(t, cmp.Contains(exit.Message, want))
	}
}

func TestAnInterruptLetsTheCommandWindUp(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	exit := Program{os.Args[0]}.Run(ctx, Command{Args: []string{"wait"}, Events: event.SinkFunc(func(event.Event) { interrupt() })})
	assert.Equal(t, exit.Code, 130)
}

func TestAFrontEndThatHasGone(t *testing.T) {
	serve := func(order string) string {
		var reports strings.Builder
		assert.NilError(t, Serve(t.Context(), strings.NewReader(order), &reports, command))
		return reports.String()
	}
	assert.Check(t, cmp.Contains(serve(`{"Args": ["wait"], "EndsWithCaller": true}`), `"Code":130`))
	assert.Check(t, cmp.Contains(serve(`{"Args": ["ask"], "CanAsk": true}`), "cancelled"))
}

func TestAProcessThatDiesHasFailed(t *testing.T) {
	exit, _, _ := run(t, nil, "die")
	assert.Equal(t, exit, Exit{Code: 1, Message: "the command's process ended early (exit status 9); run it again"})
}

func TestNoWordBecomesAFlag(t *testing.T) {
	assert.DeepEqual(t, Args("stop", []string{"--agent"}, "topic"), []string{"stop", "--agent", "topic"})
	assert.DeepEqual(t, Args("rewind", nil, "topic", "--force"), []string{"rewind", "--", "topic", "--force"})
}
