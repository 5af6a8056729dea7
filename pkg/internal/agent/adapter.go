// Package agent runs coding agents in a sandbox: interactively, or in a loop.
package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
)

// adapter is all that differs from one agent's CLI to another's.
type adapter struct {
	name        string // also its program's
	npmPackage  string
	version     string
	apis        []api
	settings    []string // other host variables that pass through
	env         []string
	reportsCost bool
	login       []string // arguments
	// ignoredKeys are those that the agent uses only when we tell it to. Where the workspace
	// has them, they stay set beside a login, since the project's own code may need them.
	ignoredKeys []string

	args      func(invocation) []string
	setup     func(invocation) homeSetup
	newParser func() parser
	// parseLogins returns the accounts in a login volume, in a fixed order.
	parseLogins func(loginFiles) []storedLogin
	// translate, if set, rewrites the variables into those that this agent reads.
	translate func(variables)
}

// invocation is what one run of an agent asks of its adapter.
type invocation struct {
	headless  bool
	model     string
	budget    float64 // USD left, or 0 for no limit
	briefing  string
	variables variables
	unset     []string // variables that the agent must not inherit
	isLogin   bool
}

// homeSetup is launch.js's input. Paths are relative to HOME.
type homeSetup struct {
	Files       map[string]string          `json:"files,omitempty"`       // written at each start
	Defaults    map[string]string          `json:"defaults,omitempty"`    // written if missing
	JSON        map[string]json.RawMessage `json:"json,omitempty"`        // merged into what is there
	Credentials []string                   `json:"credentials,omitempty"` // shared between sandboxes
	AccountKeys map[string][]string        `json:"accountKeys,omitempty"` // shared keys of a JSON file
	Unset       []string                   `json:"unset,omitempty"`       // variables
	IsNewLogin  bool                       `json:"isNewLogin,omitempty"`  // what the agent saves replaces any shared login
}

var adapters = []*adapter{claude, codex, gemini, opencode}

// Names lists the agents that have an adapter.
func Names() []string {
	names := make([]string, len(adapters))
	for i, a := range adapters {
		names[i] = a.name
	}
	return names
}

// Agent is the chosen coding CLI.
type Agent struct {
	*adapter
	model   string
	command []string // set for agent.command, which has no layer
	shared  *commandLogins
}

var packageVersion = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.+-]*$`)

// Choose returns the agent that the flags name, or else the configured one.
func Choose(settings config.Agent, name, model string) (Agent, error) {
	if name == "" && len(settings.Command) > 0 {
		return Agent{adapter: custom, command: settings.Command, model: cmp.Or(model, settings.Model)}, nil
	}
	configured := cmp.Or(settings.Name, claude.name)
	name = cmp.Or(name, configured)
	at := slices.Index(Names(), name)
	if at < 0 {
		return Agent{}, fmt.Errorf("unknown agent %q; use %s, or set agent.command in %s", name, strings.Join(Names(), ", "), config.FileName)
	}
	chosen := *adapters[at]
	// The configured model and version are those of the configured agent only.
	if name == configured {
		model, chosen.version = cmp.Or(model, settings.Model), cmp.Or(settings.Version, chosen.version)
	}
	if !packageVersion.MatchString(chosen.version) {
		return Agent{}, fmt.Errorf("%s: agent.version %q is no version; write one such as %s, or latest", config.FileName, chosen.version, adapters[at].version)
	}
	return Agent{adapter: &chosen, model: model}, nil
}

// Name returns what the agent is called in messages.
func (a Agent) Name() string { return a.name }

func (a Agent) environment(values variables) []string {
	if values = maps.Clone(values); a.translate != nil {
		a.translate(values)
	}
	env := slices.Clone(a.env)
	for name, value := range values {
		env = append(env, name+"="+value)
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
