package run

import (
	"context"
	"errors"
	"slices"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/incomplete"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace"
)

// ReasonBlocked is the Reason of a run whose Reply is a question.
const ReasonBlocked = "blocked"

// Summary is how a run ended. Its fields are a promise to users' scripts.
type Summary struct {
	Branch    string
	Agent     string
	Completed bool
	// Reason is complete, iterations, timeout, idle-timeout, max-cost, no-change,
	// blocked, conflict, interrupted or failed.
	Reason  string
	Error   string `json:",omitempty"`
	Rounds  int
	Commits []git.Commit
	agent.Usage
	Reply  string            // the agent's last message
	Log    string            // the file with its full stream
	Denied []gateway.Request `json:",omitempty"` // by network.allow
}

// combine returns the summary of two runs, one after the other.
func combine(s, next Summary) Summary {
	next.Rounds += s.Rounds
	next.Commits = append(append([]git.Commit{}, s.Commits...), next.Commits...)
	next.Denied = gateway.Tally(slices.Concat(s.Denied, next.Denied))
	next.Usage = agent.AddUsage(next.Usage, s.Usage)
	return next
}

// Ended returns the summary with the ending that err stands for.
func Ended(ctx context.Context, s Summary, err error) Summary {
	s.Completed, s.Reason, s.Error = err == nil, ReasonOf(ctx, err), ""
	if s.Commits == nil {
		s.Commits = []git.Commit{}
	}
	if err != nil {
		s.Error = err.Error()
	}
	return s
}

// ReasonOf returns the Reason of work that ended with err.
func ReasonOf(ctx context.Context, err error) string {
	var limit *incomplete.Error
	switch {
	case err == nil:
		return "complete"
	case ctx.Err() != nil:
		return "interrupted"
	case workspace.IsSyncStop(err):
		return "conflict"
	case errors.As(err, &limit):
		return limit.Reason
	}
	return "failed"
}
