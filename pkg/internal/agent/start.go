package agent

import (
	"context"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/sandbox"
)

// Options choose an agent, and say how to start its sandbox.
type Options struct {
	Name  string
	Model string
	Start sandbox.StartOptions

	shared *commandLogins // by each agent that these options have chosen
}

// Choose returns the agent that the options select in m's repository, if it can keep task's limits.
func (o *Options) Choose(m *sandbox.Manager, task Task) (Agent, error) {
	cfg, err := m.Config()
	if err != nil {
		return Agent{}, err
	}
	a, err := Choose(cfg.Agent, o.Name, o.Model)
	if err != nil {
		return Agent{}, err
	}
	if o.shared == nil {
		o.shared = &commandLogins{console: m.Events}
	}
	a.shared = o.shared
	return a, a.check(task)
}

// Start brings up branch's sandbox if it is not running, and readies the agent
// in it. The caller must Close the session.
func (a Agent) Start(ctx context.Context, m *sandbox.Manager, branch string, options sandbox.StartOptions) (session *Session, err error) {
	options.KeepRunning = options.Port == 0
	s, err := m.Start(ctx, branch, options)
	if err == nil {
		session, err = a.Open(ctx, s, options.Build)
	}
	if err != nil && s != nil {
		s.Close()
	}
	return session, err
}

// Close ends the session's connections. The sandbox goes on running.
func (s *Session) Close() { s.Sandbox.Close() }
