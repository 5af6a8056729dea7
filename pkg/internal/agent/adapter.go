// Package agent knows what differs between coding CLIs: their arguments, their keys and logins,
// and the streams that they print. It starts nothing, and knows no sandbox.
package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bring"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/tunnel"
)

// Adapter is all that differs from one agent's CLI to another's.
type Adapter struct {
	name        string // also its program's
	npmPackage  string
	version     string
	apis        []api
	settings    []string       // other host variables that pass through
	preference  *regexp.Regexp // those that do unless the workspace has them; may be nil
	env         []string
	offline     Variables // keep it from calling any server but its model's
	clouds      []cloud
	reportsCost bool
	login       loginFlow
	// otherLogins has the API of each provider that only a login leads to.
	otherLogins map[string]string
	// ignoredKeys are those that the agent uses only when we tell it to. Where the workspace
	// has them, they stay set beside a login, since the project's own code may need them.
	ignoredKeys []string

	layout    bring.Layout
	args      func(Invocation) []string
	setup     func(Invocation) HomeSetup
	newParser func() parser
	reporting reporting
	// parseLogins returns the accounts in a login volume, in a fixed order.
	parseLogins func(LoginFiles) []StoredLogin
	// translate, if set, rewrites the variables into those that this agent reads.
	translate func(Variables)

	// Choose sets these in its own copy.
	model   string
	command []string // agent.command
}

// Invocation is what one run of an agent asks of its adapter.
type Invocation struct {
	Headless  bool
	Budget    float64 // USD left, or 0 for no limit
	WorkDir   string  // "" for names.CodeDir
	Variables Variables
	Unset     []string // variables that the agent must not inherit
	IsLogin   bool
	Reports   bool   // its status
	Tunnel    string // the name of the tunnel's socket, or "" for none

	model string
}

// trustedFolders returns, quoted, the workspace's folder for the code and the one that the agent starts in.
func (run Invocation) trustedFolders() []string {
	return slices.Compact([]string{quoted(names.CodeDir), quoted(cmp.Or(run.WorkDir, names.CodeDir))})
}

// HomeSetup is launch.js's input. Paths are relative to HOME.
type HomeSetup struct {
	Defaults    map[string]string          `json:"defaults,omitempty"`    // written if missing
	JSON        map[string]json.RawMessage `json:"json,omitempty"`        // merged into what is there
	Credentials []string                   `json:"credentials,omitempty"` // shared between sandboxes
	AccountKeys map[string][]string        `json:"accountKeys,omitempty"` // shared keys of a JSON file
	Unset       []string                   `json:"unset,omitempty"`       // variables
	IsNewLogin  bool                       `json:"isNewLogin,omitempty"`  // what the agent saves replaces any shared login
	Report      *ReportSetup               `json:"report,omitempty"`      // nil if the agent's status is not reported
	Tunnel      *TunnelSetup               `json:"tunnel,omitempty"`
}

// TunnelSetup has launch.js open the container's end of the tunnel, and put its address in place of Placeholder.
type TunnelSetup struct {
	Socket      string `json:"socket"`
	Placeholder string `json:"placeholder"`
}

var adapters = []*Adapter{claude, codex, gemini, opencode}

// Names lists the agents that have an adapter.
func Names() []string {
	names := make([]string, len(adapters))
	for i, a := range adapters {
		names[i] = a.name
	}
	return names
}

var packageVersion = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.+-]*$`)

// Choose returns the agent that the flags name, or else the configured one.
func Choose(settings config.Agent, name, model string) (*Adapter, error) {
	if name == "" && len(settings.Command) > 0 {
		chosen := *custom
		chosen.command, chosen.model = settings.Command, cmp.Or(model, settings.Model)
		return &chosen, nil
	}
	configured := cmp.Or(settings.Name, config.DefaultAgent)
	name = cmp.Or(name, configured)
	at := slices.Index(Names(), name)
	if at < 0 {
		return nil, fmt.Errorf("unknown agent %q; use %s, or set agent.command in %s",
			name, strings.Join(Names(), ", "), config.FileName)
	}
	chosen := *adapters[at]
	chosen.model = model
	// The configured model and version are those of the configured agent only.
	if name == configured {
		chosen.model = cmp.Or(model, settings.Model)
		chosen.version = cmp.Or(settings.Version, chosen.version)
	}
	if other := settings.Other; other != nil && name == other.Name {
		chosen.model = cmp.Or(model, other.Model)
		chosen.version = cmp.Or(other.Version, adapters[at].version)
	}
	if !packageVersion.MatchString(chosen.version) {
		return nil, fmt.Errorf("agent.version %q is no version; write one such as %s, or latest, in %s or your own %s",
			chosen.version, adapters[at].version, config.FileName, config.UserFileName)
	}
	return &chosen, nil
}

// Name returns what the agent is called in messages. For a built-in agent, that is its program's name.
func (a *Adapter) Name() string { return a.name }

// Label returns what the agent is called in results: its name, or "command" for agent.command.
func (a *Adapter) Label() string {
	if a.IsCustom() {
		return "command"
	}
	return a.name
}

// IsCustom reports whether the agent is the user's agent.command, which is not installed and has no login.
func (a *Adapter) IsCustom() bool { return a.command != nil }

// Package returns the npm package of a built-in agent.
func (a *Adapter) Package() (name, version string) { return a.npmPackage, a.version }

// ReportsCost reports whether the agent's stream says what its work cost.
func (a *Adapter) ReportsCost() bool { return a.reportsCost }

// Args returns the arguments of a built-in agent's program, or the whole command line of agent.command.
func (a *Adapter) Args(run Invocation) []string {
	if a.IsCustom() {
		return slices.Clone(a.command)
	}
	run.model = a.model
	return a.args(run)
}

// HomeSetup returns what must be in a built-in agent's HOME before it starts.
func (a *Adapter) HomeSetup(run Invocation) HomeSetup {
	home := a.setup(run)
	home.Unset, home.IsNewLogin = run.Unset, run.IsLogin
	if run.Reports {
		home.Report = &a.reporting.watch
	}
	if run.Tunnel != "" {
		home.Tunnel = &TunnelSetup{Socket: run.Tunnel, Placeholder: tunnel.Placeholder}
	}
	return home
}

// Environment returns the NAME=value entries that give the agent values.
func (a *Adapter) Environment(values Variables) []string {
	values = maps.Clone(values)
	if a.translate != nil {
		a.translate(values)
	}
	env := slices.Clone(a.env)
	for name, value := range values {
		env = append(env, name+"="+value)
	}
	if a.IsCustom() {
		env = append(env, "SANDBOX_MODEL="+a.model)
	}
	return env
}

func withModel(args []string, flag, model string) []string {
	if model == "" {
		return args
	}
	return append(args, flag+"="+model)
}

// quoted writes text as a string of JSON, which is one of TOML too.
func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}
