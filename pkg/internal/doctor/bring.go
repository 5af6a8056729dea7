package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bring"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

// checkBring shows what sandboxes get of the user's own set-up, and how to get the rest.
func (d *Doctor) checkBring(context.Context) []Finding {
	user, err := config.LoadUser()
	switch {
	case err != nil && d.NoRepo == nil:
		return found(Skipped, "needs the configuration") // whose check has reported this
	case err != nil && d.Deep:
		return found(Problem, "your "+config.UserFileName+" does not load", "see why with `docker sandbox doctor`")
	case err != nil:
		return found(Problem, err.Error())
	}
	repository := ""
	if d.NoRepo == nil {
		repository = d.States.Repo.Root
	}
	files, err := bring.Files(user.Bring)
	if err != nil {
		return found(Problem, err.Error())
	}
	findings := d.describeBundle("every sandbox", files)
	var servers []string
	for _, name := range agent.Names() {
		chosen, _ := agent.Choose(config.Agent{}, name, "")
		bundle, err := chosen.UserSetup(user.Bring, repository, agent.Invocation{})
		if err != nil {
			return found(Problem, err.Error())
		}
		findings, servers = append(findings, d.describeBundle(name, bundle)...), append(servers, bundle.Servers...)
	}
	for _, name := range user.Bring.MCP {
		if !slices.Contains(servers, name) && !d.Deep {
			findings = append(findings, found(Warning, fmt.Sprintf("no agent has an MCP server named %q", name),
				"correct bring.mcp in your "+config.UserFileName)...)
		}
	}
	switch {
	case len(findings) > 0:
		return findings
	case !user.Bring.AgentSetup():
		return found(OK, "nothing is brought, as your "+config.UserFileName+" says")
	}
	return found(OK, "you have no agent's set-up to bring")
}

func (d *Doctor) describeBundle(receiver string, bundle bring.Bundle) (findings []Finding) {
	if len(bundle.Brought)+len(bundle.LeftOut)+len(bundle.Faults) == 0 {
		return nil
	}
	if d.Deep { // the names are the user's own business
		return found(OK, receiver+" gets a part of your set-up, which `docker sandbox doctor` shows")
	}
	text := receiver + " gets nothing of yours"
	if len(bundle.Brought) > 0 {
		text = receiver + " gets your " + strings.Join(bundle.Brought, ", ")
	}
	for _, omission := range bundle.LeftOut {
		text += fmt.Sprintf("\n  not %s: %s", omission.What, omission.How)
	}
	findings = found(OK, text)
	for _, fault := range bundle.Faults {
		findings = append(findings, found(Warning, fault)...)
	}
	return findings
}
