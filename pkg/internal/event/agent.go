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

// RateLimitBegan says that a run is waiting for an agent's rate limit to end.
type RateLimitBegan struct {
	Agent string
	Wait  time.Duration
	Until time.Time
}

// RateLimitEnded says that the wait of the last RateLimitBegan is over.
type RateLimitEnded struct{}

// StageBegan says how far the work on a branch has come, such as "publishing" or "waiting for checks".
type StageBegan struct{ Name string }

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
func (a AgentTool) Line() string {
	oneLine := strings.Join(strings.Fields(text.Shorten(a.Call, 1000)), " ")
	return "  > " + text.Printable(text.Shorten(oneLine, 140))
}

// Line implements Message.
func (a AgentNotice) Line() string { return "  ! " + text.Printable(text.Shorten(a.Text, 200)) }

// Line implements Message.
func (r RateLimitBegan) Line() string {
	return fmt.Sprintf("%s hit a rate limit; trying again in %s, on %s", r.Agent, r.Wait.Round(time.Second), r.End())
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
