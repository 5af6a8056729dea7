// Package relay runs one of our commands for a front end, in a process of its own, and carries its events,
// questions and results. The command is the very one that a user would type, so it has the same rules.
// Whatever it prints cannot reach the front end's terminal or protocol.
package relay

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/detached"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
)

// CommandName is the hidden command that calls Serve.
const CommandName = "relay"

// Order is the first line of that command's stdin, so that no prompt is in its command line. Replies follow.
type Order struct {
	Args   []string
	CanAsk bool
	// EndsWithCaller interrupts the command if the front end goes. Otherwise it runs to its end.
	EndsWithCaller bool
}

// report is a line of its stdout.
type report struct {
	Event    *event.Event    `json:",omitempty"`
	Result   []byte          `json:",omitempty"`
	Question *event.Question `json:",omitempty"`
	Exit     *Exit           `json:",omitempty"`
}

type reply struct {
	Interrupt bool
	Answer    *event.Answer // nil declines
}

// Exit is how a command has ended.
type Exit struct {
	Code    int
	Message string
}

// Args returns a command line in which no word can be taken for a flag. Each flag must hold its value, after "=".
func Args(name string, flags []string, words ...string) []string {
	args := append([]string{name}, flags...)
	if slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") }) {
		args = append(args, "--")
	}
	return append(args, words...)
}

// Command is one to run. Its writer and its sink are called from other goroutines.
type Command struct {
	Args           []string
	Dir            string
	EndsWithCaller bool

	Results io.Writer   // gets its stdout
	Events  event.Sink  // also gets its stderr, as event.Output
	Asker   event.Asker // nil if nobody can be asked
}

// Program is this program's command line, up to a command's name.
type Program []string

// Run returns when the command has ended. When ctx ends, the command is interrupted, as by Ctrl-C.
func (p Program) Run(ctx context.Context, command Command) Exit {
	// GnuPG would ask for a passphrase on the terminal that this variable names.
	env, stderr := detached.Environ("GPG_TTY"), event.Reporter{Sink: command.Events}
	process, err := detached.Start(slices.Concat(p, []string{CommandName}), command.Dir, env, stderr)
	if err != nil {
		return Exit{Code: 1, Message: fmt.Sprintf("the command could not be started: %v", err)}
	}
	// If a write fails, the process has ended, which reading shows.
	_ = json.NewEncoder(process.Stdin).Encode(Order{
		Args: command.Args, CanAsk: command.Asker != nil, EndsWithCaller: command.EndsWithCaller,
	})
	replies := &sender[reply]{encoder: json.NewEncoder(process.Stdin)}
	defer context.AfterFunc(ctx, func() { replies.send(reply{Interrupt: true}) })()

	exit := command.follow(ctx, process.Stdout, replies)
	_ = process.Stdin.Close()
	if err := process.Cmd.Wait(); exit == nil {
		return Exit{Code: 1, Message: fmt.Sprintf("the command's process ended early (%v); run it again", err)}
	}
	return *exit
}

// follow returns nil if the process has died.
func (c Command) follow(ctx context.Context, reports io.Reader, replies *sender[reply]) *Exit {
	ctx, withdrawQuestion := context.WithCancel(ctx)
	defer withdrawQuestion()
	for decoder := json.NewDecoder(reports); ; {
		var r report
		switch err := decoder.Decode(&r); {
		case err != nil, r.Exit != nil:
			return r.Exit
		case r.Event != nil:
			c.Events.Emit(*r.Event)
		case r.Question != nil:
			go c.ask(ctx, *r.Question, replies)
		default:
			_, _ = c.Results.Write(r.Result)
		}
	}
}

func (c Command) ask(ctx context.Context, question event.Question, replies *sender[reply]) {
	if answer, err := c.Asker.Ask(ctx, question); err == nil {
		replies.send(reply{Answer: &answer})
	} else if ctx.Err() == nil {
		replies.send(reply{})
	}
}

// sender writes lines from any goroutine, and drops them once the other side has gone.
type sender[T reply | report] struct {
	mu      sync.Mutex
	encoder *json.Encoder
}

func (s *sender[T]) send(line T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.encoder.Encode(line)
}
