package e2e

import (
	"encoding/json"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"gotest.tools/v3/assert"
)

// mcpClient fails if anything but the protocol reaches the server's stdout.
type mcpClient struct {
	t       *testing.T
	session *mcp.ClientSession
}

func (u user) mcpClient(t *testing.T) mcpClient {
	t.Helper()
	server := exec.Command("docker", "sandbox", "mcp")
	server.Dir, server.Env = u.dir, u.env
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	assert.NilError(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return mcpClient{t: t, session: session}
}

var goesOn = regexp.MustCompile(`^This goes on as job (\d+)`)

// call waits for a job's end, and returns the reply's text, after "error: " if it is one.
func (c mcpClient) call(tool, arguments string) string {
	c.t.Helper()
	reply := c.callOnce(tool, arguments)
	for job := goesOn.FindStringSubmatch(reply); job != nil; job = goesOn.FindStringSubmatch(reply) {
		reply = c.callOnce("wait", `{"job": `+job[1]+`}`)
	}
	return reply
}

func (c mcpClient) callOnce(tool, arguments string) string {
	c.t.Helper()
	result, err := c.session.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	assert.NilError(c.t, err)
	var reply strings.Builder
	if result.IsError {
		reply.WriteString("error: ")
	}
	for _, content := range result.Content {
		reply.WriteString(content.(*mcp.TextContent).Text + "\n")
	}
	return reply.String()
}

func TestEachMCPTool(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.agentScript(askingAgent)
	c := r.mcpClient(t)
	assertContains(t, c.call("start", `{"branch": "topic"}`), "Sandbox topic is ready")
	assertContains(t, c.call("list", `{}`), `{"Branch":"topic","State":"running"`)
	c.call("run", `{"branch": "topic", "prompt": "Paint"}`)
	assertContains(t, c.call("wait", `{"branch": "topic"}`), "topic: blocked", "or blue?")
	c.call("run", `{"branch": "topic", "prompt": "Blue", "resume": true}`)
	assertContains(t, c.call("wait", `{"branch": "topic"}`), "topic: done", "Paint it blue")
	assertContains(t, c.call("inspect", `{"branch": "topic"}`), `"Ahead": 1`)
	assertContains(t, c.call("logs", `{"branch": "topic", "agent": true}`), "Round 1")

	c.call("checkpoint", `{"branch": "topic", "name": "good"}`)
	assertContains(t, c.call("exec", `{"branch": "topic", "command": "rm work.txt; seq 100000; echo oops >&2; exit 3"}`),
		"error: [The first", "100000", "oops", "Exit code 3")
	assertContains(t, c.call("rewind", `{"branch": "topic"}`), "Rewound topic to good")
	assertContains(t, c.call("diff", `{"branch": "topic", "paths": ["work.txt"]}`), "+Paint it blue")
	assertContains(t, c.call("stop", `{"branch": "topic"}`), "Stopped topic")
}
