package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/relay"
)

// A wait's seconds. Many clients give up on a call after a minute.
const (
	usualWait   = 20
	longestWait = 50
)

// exitIncomplete is the exit code of the wait command at its timeout.
const exitIncomplete = 4

type waitRequest struct {
	Branch  string `json:"branch,omitempty" jsonschema:"wait for its agent, and first for any start, run, checkpoint, rewind or stop"`
	Job     int    `json:"job,omitempty" jsonschema:"wait for this job, in place of a branch"`
	Seconds uint   `json:"seconds,omitempty" jsonschema:"how long to wait; 20 by default, and 50 at most"`
}

func (s *Server) wait(ctx context.Context, r waitRequest) (*mcp.CallToolResult, error) {
	if (r.Branch == "") == (r.Job == 0) {
		return nil, errors.New("pass either branch or job")
	}
	until := time.Now().Add(time.Duration(min(cmp.Or(r.Seconds, usualWait), longestWait)) * time.Second)
	j := s.jobs.find(func(j *job) bool {
		return j.number == r.Job || r.Branch != "" && j.changes == r.Branch && !j.isReported
	})
	if j == nil && r.Job != 0 {
		return nil, fmt.Errorf("there is no job %d; a server keeps its last %d. Pass the branch, or call list", r.Job, maxKept)
	} else if j == nil {
		return s.waitForAgent(ctx, r.Branch, until), nil
	}
	waiting, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	if !j.await(waiting) || !j.startsAgent || j.exit.Code != 0 {
		return s.report(j), nil
	}
	s.jobs.noteReported(j)
	result := s.waitForAgent(ctx, j.changes, until)
	result.Content = append(result.Content, texts(j.output.messages())...)
	return result, nil
}

// waitForAgent fails only if it cannot tell. A run that has failed is an answer like any other.
func (s *Server) waitForAgent(ctx context.Context, branch string, until time.Time) *mcp.CallToolResult {
	timeout := max(time.Until(until), time.Second).Round(time.Second)
	output := newOutput(command{forMore: "logs with agent shows what it said"})
	exit := s.Run(ctx, relay.Command{
		Args: relay.Args("wait", flag("timeout", timeout.String()), branch), Dir: s.Dir, EndsWithCaller: true,
		Results: output, Events: output,
	})
	state := output.results()
	if state == "" && exit.Code == exitIncomplete {
		return reply(false, branch+": working\nCall wait with the branch again.")
	}
	return reply(state == "", state, output.messages(), describeExit(exit))
}
