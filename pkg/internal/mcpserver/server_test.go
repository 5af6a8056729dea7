package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/relay"
)

// client talks to a server whose commands the test answers. The real ones run in the end-to-end tests.
type client struct {
	t       *testing.T
	session *mcp.ClientSession
}

func connect(t *testing.T, run func(context.Context, relay.Command) relay.Exit) client {
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	go func() { _ = (&Server{Run: run}).Serve(context.Background(), serverIn, serverOut) }()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).
		Connect(t.Context(), &mcp.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	assert.NilError(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return client{t: t, session: session}
}

// call returns the reply's blocks, joined by " | " and after "error: " if it is one.
func (c client) call(tool, arguments string) string {
	c.t.Helper()
	result, err := c.session.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	assert.NilError(c.t, err)
	var blocks []string
	for _, content := range result.Content {
		blocks = append(blocks, strings.TrimSpace(content.(*mcp.TextContent).Text))
	}
	if result.IsError {
		return "error: " + strings.Join(blocks, " | ")
	}
	return strings.Join(blocks, " | ")
}

func echo(_ context.Context, command relay.Command) relay.Exit {
	fmt.Fprint(command.Results, strings.Join(command.Args, " "))
	return relay.Exit{}
}

func TestNoArgumentReachesAFlagThatIsTheUsers(t *testing.T) {
	c := connect(t, echo)
	for _, call := range [][3]string{
		{"start", `{"branch": "--share=db", "from": "--force"}`, "start --detach --yes --from=--force -- --share=db"},
		{"run", `{"branch": "a", "prompt": ""}`, "run --detach --yes --publish=false --prompt= a"},
		{"run", `{"branch": "a", "prompt": "x", "resume": true, "max_cost": 1.5}`, "--prompt=x --resume=true --max-cost=1.5 a"},
		{"rewind", `{"branch": "a", "name": "-f"}`, "rewind -- a -f"},
		{"stop", `{"branch": "--all"}`, "stop -- --all"},
		{"exec", `{"branch": "a", "command": "ls"}`, "exec -- a sh -c ls"},
		{"diff", `{"branch": "a", "paths": ["--output=x"]}`, "diff -- a --output=x"},
		{"logs", `{"branch": "a", "services": ["db"]}`, "logs --no-follow --tail=100 a db"},
		{"checkpoint", `{"branch": "a", "name": "--delete"}`, "checkpoint -- a --delete"},
		{"rewind", `{"branch": "a", "force": true}`, `unexpected additional properties ["force"]`},
		{"exec", `{"branch": "a", "command": "ls", "service": "db"}`, "unexpected additional properties"},
	} {
		assert.Check(t, cmp.Contains(c.call(call[0], call[1]), call[2]))
	}
}

func TestTheToolsHavePlainSchemas(t *testing.T) {
	listed, err := connect(t, echo).session.ListTools(t.Context(), nil)
	assert.NilError(t, err)
	var names []string
	for _, tool := range listed.Tools {
		schema, _ := json.Marshal(tool.InputSchema)
		assert.Check(t, strings.Contains(string(schema), `"properties"`) && !strings.Contains(string(schema), `"null"`), string(schema))
		names = append(names, tool.Name)
	}
	assert.Equal(t, strings.Join(names, " "), "checkpoint diff exec inspect list logs rewind run start stop wait")
}

func TestOutputIsBounded(t *testing.T) {
	c := connect(t, func(_ context.Context, command relay.Command) relay.Exit {
		flood := "first" + strings.Repeat("é", 1<<20) + "last"
		fmt.Fprint(command.Results, flood)
		fmt.Fprint(event.Reporter{Sink: command.Events}, flood)
		return relay.Exit{Code: 1, Message: flood}
	})
	diff, exec := c.call("diff", `{"branch": "a"}`), c.call("exec", `{"branch": "a", "command": "yes"}`)
	assert.Check(t, max(len(diff), len(exec)) < maxResults+2*maxMessages+500)
	assert.Check(t, strings.HasPrefix(diff, "error: first") && strings.Contains(diff, "left out; pass stat"))
	assert.Check(t, strings.HasPrefix(exec, "error: [The first 2064393 bytes are left out") && strings.Contains(exec, "last | stderr"))
}

func TestLongWorkIsWaitedForInShortCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		c := connect(t, func(ctx context.Context, command relay.Command) relay.Exit {
			events := event.Reporter{Sink: command.Events}
			switch {
			case command.Args[0] == "run":
				events.Warn("a warning")
				defer events.Step("Building")()
				time.Sleep(time.Minute)
			case command.Args[0] == "exec":
				_ = deadline.Sleep(ctx, time.Hour)
				return relay.Exit{Code: 130}
			case time.Since(began) < 70*time.Second:
				timeout, _ := time.ParseDuration(strings.TrimPrefix(command.Args[1], "--timeout="))
				time.Sleep(timeout)
				return relay.Exit{Code: exitIncomplete, Message: "work goes on"}
			default:
				fmt.Fprint(command.Results, "a: blocked")
				return relay.Exit{Code: exitIncomplete, Message: "a question"}
			}
			return relay.Exit{}
		})
		timed := func(tool, arguments string) string {
			before := time.Now()
			reply := c.call(tool, arguments)
			return fmt.Sprint(time.Since(before), " ", reply)
		}
		assert.Check(t, cmp.Regexp(`(?s)^3s This goes on as job 1\..*Building`, timed("run", `{"branch": "a", "prompt": "x"}`)))
		assert.Check(t, cmp.Regexp(`^50s This goes on as job 1`, timed("wait", `{"branch": "a", "seconds": 9999}`)))
		assert.Check(t, cmp.Regexp(`(?s)^20s a: working.*a warning`, timed("wait", `{"job": 1}`)))
		assert.Equal(t, timed("wait", `{"branch": "a"}`), "0s a: blocked | Exit code 4. a question")

		c.call("exec", `{"branch": "a", "command": "sleep 3600", "timeout_seconds": 10}`)
		assert.Equal(t, timed("wait", `{"job": 2}`), "7s error: Exit code 130. It was ended at its time limit of 10s.")
		assert.Check(t, cmp.Contains(c.call("wait", `{"job": 3}`), "error: there is no job 3"))
	})
}

func TestTheNumberOfJobsIsBounded(t *testing.T) {
	var s jobs
	add := func() (*job, error) {
		j := &job{ended: make(chan struct{})}
		return j, s.add(j)
	}
	for range 2 * maxKept {
		j, err := add()
		assert.NilError(t, err)
		close(j.ended)
	}
	for range maxRunning {
		_, err := add()
		assert.NilError(t, err)
	}
	_, err := add()
	assert.ErrorContains(t, err, "16 jobs are running")
	assert.Check(t, len(s.all) <= maxKept+maxRunning)
}
