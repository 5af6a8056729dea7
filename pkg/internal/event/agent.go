package event

import (
	"fmt"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// RoundBegan says that an agent is starting another round of a task.
type RoundBegan struct{ Round, Limit int }

// AgentText is something that an agent said. Like the other events of an agent, it holds no known secret.
type AgentText struct{ Text string }

// AgentTool is an agent's call of a tool: its name, and the argument that says most about it.
type AgentTool struct{ Call string }

// AgentNotice is a problem that an agent deals with by itself, such as a request that it retries.
type AgentNotice struct{ Text string }

// AgentSpent is money that an agent has spent since the last such event.
type AgentSpent struct{ Cost float64 } // USD

// AgentUnderWay says that an agent has started, and that it is too late for an early error such as a bad key.
type AgentUnderWay struct{}

// AgentWorking says that an interactive agent is busy with what the user asked.
type AgentWorking struct{}

// AgentWaiting says that an interactive agent waits for the user's input.
type AgentWaiting struct {
	JustStarted bool // it has done nothing yet
}

// RateLimitBegan says that a run is waiting for an agent's rate limit to end, or for its API to come back.
type RateLimitBegan struct {
	Agent  string
	Outage string // what the agent said, if the wait is for its API
	Wait   time.Duration
	Until  time.Time
}

// RateLimitEnded says that the wait of the last RateLimitBegan is over.
type RateLimitEnded struct{}

// StageBegan says how far the work on a branch has come, such as "publishing" or "waiting for checks".
type StageBegan struct{ Name string }

// The stages that others act on.
const (
	StageWorking    = "working"
	StagePublishing = "publishing"
	StageChecks     = "waiting for checks"
)

// PullPublished gives the address of a pull request, before the wait for its checks.
type PullPublished struct{ URL string }

// IssueState is how one issue of a batch stands. It replaces the last one about that issue.
type IssueState struct {
	Issue int
	Title string
	State string
	URL   string // of its pull request
}

// BatchEnded says that no more IssueState events follow.
type BatchEnded struct{}

func (RoundBegan) isBody()     {}
func (AgentText) isBody()      {}
func (AgentTool) isBody()      {}
func (AgentNotice) isBody()    {}
func (AgentSpent) isBody()     {}
func (AgentUnderWay) isBody()  {}
func (AgentWorking) isBody()   {}
func (AgentWaiting) isBody()   {}
func (RateLimitBegan) isBody() {}
func (RateLimitEnded) isBody() {}
func (StageBegan) isBody()     {}
func (PullPublished) isBody()  {}
func (IssueState) isBody()     {}
func (BatchEnded) isBody()     {}

// Line implements Message.
func (r RoundBegan) Line() string { return fmt.Sprintf("Round %d of %d", r.Round, r.Limit) }

// Line implements Message.
func (a AgentText) Line() string {
	return text.Printable(text.Indent(text.Shorten(strings.ReplaceAll(a.Text, "\r", ""), 4000)))
}

// Line implements Message.
func (a AgentTool) Line() string { return "  > " + text.OneLine(a.Call, 140) }

// Line implements Message.
func (AgentWaiting) Line() string { return "Waiting for you" }

// Line implements Message.
func (a AgentNotice) Line() string { return "  ! " + text.Printable(text.Shorten(a.Text, 200)) }

// Line implements Message.
func (r RateLimitBegan) Line() string {
	cause := "hit a rate limit"
	if r.Outage != "" {
		cause = "got no answer from its API (" + text.OneLine(r.Outage, 200) + ")"
	}
	return fmt.Sprintf("%s %s; trying again in %s, on %s", r.Agent, cause, r.Wait.Round(time.Second), r.End())
}

// End returns Until as it is shown.
func (r RateLimitBegan) End() string { return r.Until.Format("Jan 2 15:04:05") }

// Line implements Message.
func (p PullPublished) Line() string { return "Pull request: " + text.Printable(p.URL) }

// Line implements Message.
func (s IssueState) Line() string {
	return text.Printable(strings.TrimSpace(strings.Join(s.Row(), "  ")))
}

// IssueHeader returns the names of the columns of IssueState.Row.
func IssueHeader() []string { return []string{"ISSUE", "STATE", "TITLE", "PULL REQUEST"} }

// Row returns the state as the cells of a table.
func (s IssueState) Row() []string {
	return []string{fmt.Sprint("#", s.Issue), s.State, runewidth.Truncate(s.Title, 40, "…"), s.URL}
}
