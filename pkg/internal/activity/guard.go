package activity

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Guard keeps commands from cutting off an agent or a shell unasked.
type Guard struct {
	Store  Store
	Asker  event.Asker
	Events event.Reporter
}

// Disruption is what a command is about to do to a sandbox.
type Disruption struct {
	Sandbox string // its id
	Branch  string
	// Doing completes the phrase "... would end it", such as "removing the sandbox".
	Doing string
	// Services are those whose shells it ends. Agents count with the workspace. Nil means all.
	Services []string
	// SparesShells means that shells stay open, though what they work on changes.
	SparesShells bool
	// NeedsForce refuses to end an agent without Force. Otherwise the user is asked, if there is one.
	NeedsForce bool

	Force bool
	Yes   bool
}

func (d Disruption) affects(service string) bool {
	return d.Services == nil || slices.Contains(d.Services, service)
}

type verdict int

const (
	proceed verdict = iota
	tell
	ask
	refuse
)

func judge(d Disruption, agents, shells int, canAsk bool) verdict {
	switch {
	case agents+shells == 0:
		return proceed
	case agents > 0 && d.NeedsForce && !d.Force:
		return refuse
	case d.Force, d.Yes, !canAsk, agents == 0 && d.SparesShells:
		return tell
	}
	return ask
}

// Others returns the live agents of a sandbox, except the one that ctx belongs to.
func (g *Guard) Others(ctx context.Context, sandboxID string) []Record {
	return slices.DeleteFunc(Live(g.Store.Of(sandboxID)), func(r Record) bool { return r.ID == Own(ctx) })
}

// IsInUse reports whether anyone else is at work in a sandbox.
func (g *Guard) IsInUse(ctx context.Context, sandboxID string) bool {
	return len(g.Others(ctx, sandboxID))+len(g.Store.Shells(sandboxID)) > 0
}

// Allow refuses, asks or tells, as fits whoever is at work. If the command may
// go on, it first ends the agents, which brings their work to the host.
func (g *Guard) Allow(ctx context.Context, d Disruption) error {
	var agents []Record
	if d.affects(names.Workspace) {
		agents = g.Others(ctx, d.Sandbox)
	}
	shells := len(slices.DeleteFunc(g.Store.Shells(d.Sandbox), func(service string) bool { return !d.affects(service) }))
	events, facts := g.Events.For(d.Sandbox), Describe(d.Branch, agents, shells)
	switch judge(d, len(agents), shells, g.Asker.CanAsk()) {
	case proceed:
		return nil
	case refuse:
		return fmt.Errorf("%s, and %s would cut that work off; end it first with `docker sandbox stop %s --agent`, or pass --force",
			Describe(d.Branch, agents, 0), d.Doing, text.Quote(d.Branch))
	case ask:
		question := event.Question{ID: "end-work", Text: fmt.Sprintf("%s, and %s ends that. Go on?", facts, d.Doing), Flag: "-y"}
		if err := event.Confirm(ctx, g.Asker, question); err != nil {
			return err
		}
	case tell:
		if len(agents) == 0 && d.SparesShells {
			events.Say("%s, and %s may change its files.", facts, d.Doing)
		} else {
			events.Say("%s, and %s ends that.", facts, d.Doing)
		}
	}
	defer events.Step("Ending the agent")()
	_, err := Stop(ctx, agents)
	if err != nil && d.Force && ctx.Err() == nil {
		events.Warn("%v", err)
		return nil
	}
	return err
}

// Describe says who is at work in a sandbox: `claude and 1 shell are at work in sandbox "topic"`.
func Describe(branch string, agents []Record, shells int) string {
	var who []string
	if len(agents) == 1 {
		who = append(who, agents[0].Name())
	} else if len(agents) > 1 {
		who = append(who, text.Count(len(agents), "agent"))
	}
	if shells > 0 {
		who = append(who, text.Count(shells, "shell"))
	}
	verb := "are"
	if len(agents)+shells == 1 {
		verb = "is"
	}
	return fmt.Sprintf("%s %s at work in sandbox %q", strings.Join(who, " and "), verb, branch)
}
