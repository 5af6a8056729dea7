// Package doctor looks for what would keep sandboxes from working. It changes none of the user's.
package doctor

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/docker/cli/cli-plugins/manager"
	"github.com/docker/docker/api/types/versions"
	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/inventory"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/start"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/state"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/teardown"
)

// Level is how much a finding matters.
type Level string

// The levels. Only a Problem keeps commands from working.
const (
	OK      Level = "ok"
	Skipped Level = "skipped"
	Warning Level = "warning"
	Problem Level = "problem"
)

// Finding is one result of a check.
type Finding struct {
	Level Level
	Text  string
	Fixes []string // empty if Text gives the way out
}

func found(level Level, text string, fixes ...string) []Finding {
	return []Finding{{Level: level, Text: text, Fixes: fixes}}
}

// Doctor examines the host and, if there is one, a repository.
type Doctor struct {
	Engines *engine.Pool
	States  *state.Store
	Starter *start.Starter
	Lister  *inventory.Lister
	Remover *teardown.Remover
	// NoRepo is why there is no repository.
	NoRepo error
	// Name and Version are those of the running program, as a plugin.
	Name, Version string
	// Deep adds the trial of a throwaway sandbox, and makes the findings fit for a public bug report.
	Deep bool
	// ToolsFor returns the operations of the throwaway repository, which write only to log.
	ToolsFor func(repo *git.Repo, log io.Writer) Tools
	Events   event.Reporter

	engineAnswers bool
}

// Examine reports each finding as soon as it is known.
func (d *Doctor) Examine(ctx context.Context, report func(topic string, finding Finding)) {
	hide := func(text string) string { return text }
	if d.Deep {
		home, _ := os.UserHomeDir()
		hide = forStrangers(os.Environ(), home, d.Engines.Current())
	}
	reportAll := func(topic string, findings []Finding) {
		for _, finding := range findings {
			finding.Text = hide(finding.Text)
			for n, fix := range finding.Fixes {
				finding.Fixes[n] = hide(fix)
			}
			if ctx.Err() == nil {
				report(topic, finding)
			}
		}
	}
	for _, check := range []struct {
		topic string
		run   func(context.Context) []Finding
	}{
		{"engine", d.checkEngine},
		{"git", checkGit},
		{"plugin", d.checkPlugin},
		{"config", d.checkDefinition},
		{"bring", d.checkBring},
		{"records", d.checkRecords},
		{"ports", d.checkPorts},
		{"leftovers", d.checkLeftovers},
		{"prune", d.checkPrunable},
	} {
		if ctx.Err() == nil {
			reportAll(check.topic, check.run(ctx))
		}
	}
	if d.Deep && ctx.Err() == nil {
		d.examineDeeply(ctx, reportAll)
	}
}

func (d *Doctor) checkEngine(ctx context.Context) []Finding {
	endpoint := d.Engines.Current()
	e, err := d.Engines.Connect(ctx, endpoint)
	if err != nil {
		return found(Problem, err.Error())
	}
	release, api, err := e.Version(ctx)
	if err != nil {
		return found(Problem, fmt.Sprintf("%s does not give its version: %v", endpoint.Host, err), "restart Docker, or choose an engine with `docker context use`")
	}
	d.engineAnswers = true
	text := fmt.Sprintf("%s (API %s) at %s", release, api, endpoint.Host)
	if versions.LessThan(api, "1.41") {
		return found(Warning, text+" is older than any that was tested", "upgrade to Docker Engine 20.10 or later")
	}
	return found(OK, text)
}

func checkGit(ctx context.Context) []Finding {
	version, err := git.Version(ctx)
	if err != nil {
		return found(Problem, err.Error())
	}
	if versions.LessThan(version, "2.38") {
		return found(Problem, version+" is too old", "install git 2.38 or later")
	}
	return found(OK, version)
}

func (d *Doctor) checkPlugin(context.Context) []Finding {
	command, fix := "`docker "+d.Name+"`", "run this program with `install --name "+d.Name+"`"
	plugin, err := manager.GetPlugin(d.Name, d.Engines.CLI, &cobra.Command{})
	switch {
	case err != nil:
		return found(Warning, command+" is not installed", fix)
	case plugin.Err != nil:
		return found(Problem, fmt.Sprintf("%s would run %s, which is broken: %v", command, plugin.Path, plugin.Err), fix)
	case plugin.Vendor != "docker-sandbox":
		return found(Problem, fmt.Sprintf("%s runs %s, another program by %s", command, plugin.Path, plugin.Vendor), fix)
	case plugin.Version != d.Version:
		return found(Warning, fmt.Sprintf("%s runs %s, which is version %s; this is %s", command, plugin.Path, plugin.Version, d.Version), fix)
	}
	return found(OK, fmt.Sprintf("%s runs %s (%s)", command, plugin.Path, plugin.Version))
}
