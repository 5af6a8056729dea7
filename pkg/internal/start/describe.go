package start

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/alloc"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree"
)

// describe says what is about to run, and what is left out.
func (a *attempt) describe(ctx context.Context) {
	if len(a.request.Restart) > 0 {
		return
	}
	model, record := a.plan.model, a.sandbox.Record()
	if len(model.Adopted) > 0 {
		heading := "Running a private copy of " + strings.Join(model.Adopted, ", ")
		a.events.Say("%s", strings.Join(append([]string{heading}, project.Remapped(model, a.generated.placement, a.generated.project)...), "\n  "))
	}
	if model.DevContainer != nil {
		a.events.Say("The workspace is the dev container of %s.", model.DevContainer.Name)
	}
	for _, advice := range model.Advice() {
		a.events.Say("%s", advice)
	}
	if proxy := a.generated.placement.Proxy; proxy.LeftOut != "" {
		a.events.Warning(proxy.LeftOut)
	} else if model.Contained() && !gateway.CanUse(proxy) {
		a.events.Warn("the gateway cannot use a SOCKS proxy, and connects directly; give HTTPS_PROXY an http:// address")
	}
	if record.Temporary {
		return
	}
	a.mentionUnredirected(ctx)
	if a.plan.isNew {
		a.mentionIgnoredSettings(ctx)
		a.suggestHostnames(ctx)
	}
	if a.plan.branch != nil {
		a.starter.Host.MentionHazards(ctx, worktree.Hazards(model.Root, record.Worktrees(), project.WholeBuilds(a.generated.project, record.Worktree())))
	}
}

// mentionIgnoredSettings names the files that the app may read in the main checkout, and that the sandbox lacks.
func (a *attempt) mentionIgnoredSettings(ctx context.Context) {
	record := a.sandbox.Record()
	ignored, _ := a.starter.Host.IgnoredSettings(ctx) // a notice is not worth a failed start
	ignored = slices.DeleteFunc(ignored, func(name string) bool {
		_, err := os.Lstat(filepath.Join(record.Worktree(), name))
		isThere := err == nil && record.Mode == config.Mount
		return isThere || slices.Contains(record.Included, name) || a.generated.placement.MissingPaths[name] == definition.UseMainCheckout
	})
	if len(ignored) > 0 {
		a.events.Say("The worktree has no %s, which git ignores. For a copy with the addresses rewritten, add to %s and start again:\n%s",
			text.List(ignored), worktree.IncludeFile, text.Indent("/"+strings.Join(ignored[:min(len(ignored), 8)], "\n/")))
	}
}

// suggestHostnames speaks up at the repository's second sandbox that a browser can visit.
func (a *attempt) suggestHostnames(ctx context.Context) {
	record := a.sandbox.Record()
	if record.Addresses.HasOwnName() || len(record.URLs()) == 0 {
		return
	}
	visited := slices.DeleteFunc(a.starter.States.Stored(ctx), func(other state.Record) bool { return other.Temporary || len(other.URLs()) == 0 })
	if len(visited) == 2 {
		a.events.Say("A browser has one set of cookies for all of localhost, so logging in to one sandbox logs you out of another.\n"+
			"`network: {hostnames: true}` in %s gives each new sandbox a name of its own, such as %s.localhost.",
			config.FileName, alloc.Hostname(a.plan.model.Root, record, nil))
	}
}
