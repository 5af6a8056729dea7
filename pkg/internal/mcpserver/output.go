package mcpserver

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/relay"
)

// The most bytes of each part of a reply.
const (
	maxResults  = 32 << 10
	maxMessages = 8 << 10
	maxSoFar    = 1 << 10
)

// output keeps what a command prints. It is the writer of its results, and its event.Sink.
type output struct {
	command command

	mu   sync.Mutex
	kept interface {
		io.Writer
		fmt.Stringer
	}
	resultBytes  int
	said         bounded.Tail
	messageBytes int
	steps        event.OpenSteps
}

func newOutput(c command) *output {
	o := &output{command: c, kept: &bounded.Head{Limit: maxResults}, said: bounded.Tail{Limit: maxMessages}}
	if c.keepsEnd {
		o.kept = &bounded.Tail{Limit: maxResults}
	}
	return o
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.resultBytes += len(p)
	return o.kept.Write(p)
}

func (o *output) Emit(e event.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	var said []byte
	switch body := e.Body.(type) {
	case event.Message:
		said = []byte(body.Line() + "\n")
	case event.Output:
		said = body.Data
	default:
		o.steps.Emit(e)
	}
	o.messageBytes += len(said)
	_, _ = o.said.Write(said)
}

func (o *output) results() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	kept, forMore := o.kept.String(), cmp.Or(o.command.forMore, "ask for less")
	switch left := o.resultBytes - maxResults; {
	case left <= 0:
		return kept
	case o.command.keepsEnd:
		return fmt.Sprintf("[The first %d bytes are left out; %s.]\n%s", left, forMore, kept)
	default:
		return fmt.Sprintf("%s\n[The last %d bytes are left out; %s.]", kept, left, forMore)
	}
}

func (o *output) messages() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch left := o.messageBytes - maxMessages; {
	case o.messageBytes == 0:
		return ""
	case left > 0:
		return fmt.Sprintf("stderr, without its first %d bytes:\n%s", left, o.said.String())
	}
	return "stderr:\n" + o.said.String()
}

// soFar is a glimpse of a command that goes on.
func (o *output) soFar() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	glimpse := bounded.LastBytes(o.said.String(), maxSoFar)
	if o.command.keepsEnd {
		glimpse += bounded.LastBytes(o.kept.String(), maxSoFar)
	}
	for _, step := range o.steps.Texts() {
		glimpse += step + " ...\n"
	}
	if glimpse == "" {
		return ""
	}
	return "The end of its output so far:\n" + glimpse
}

func describeExit(exit relay.Exit) string {
	if exit.Code == 0 {
		return ""
	}
	message := &bounded.Head{Limit: maxMessages}
	_, _ = io.WriteString(message, exit.Message)
	return strings.TrimSpace(fmt.Sprintf("Exit code %d. %s", exit.Code, message))
}

// reply has a block of text for each part that is not empty.
func reply(isError bool, parts ...string) *mcp.CallToolResult {
	content := texts(parts...)
	if len(content) == 0 {
		content = texts("(no output)")
	}
	return &mcp.CallToolResult{IsError: isError, Content: content}
}

func texts(parts ...string) (content []mcp.Content) {
	for _, part := range parts {
		if part != "" {
			content = append(content, &mcp.TextContent{Text: part})
		}
	}
	return content
}
