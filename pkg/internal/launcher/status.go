package launcher

import (
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/agent"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/engine"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/secret"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// An agent that was given arguments may have a prompt among them, and counts as working until it shows that it has none.
const (
	// promptTime is how long it may take from saying that it has started to working on that prompt.
	promptTime = 4 * time.Second
	// startTime is the same for an agent that does not say when it has started.
	startTime = 20 * time.Second
)

// statusReader turns an interactive agent's reports into events.
type statusReader struct {
	events  event.Reporter
	secrets secret.Set
	// failed, if set, is called with each error of the agent's API.
	failed func(message string)

	mu       sync.Mutex
	starting *time.Timer // nil once the agent has worked or waited
	lastText string
}

func newStatusReader(events event.Reporter, secrets secret.Set, args []string) *statusReader {
	r := &statusReader{events: events, secrets: secrets}
	if slices.ContainsFunc(args, mayBePrompt) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.starting = time.AfterFunc(startTime, r.foundNoPrompt)
	} else {
		events.Emit(event.AgentWaiting{JustStarted: true})
	}
	return r
}

func mayBePrompt(arg string) bool {
	return !strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "--prompt") || strings.HasPrefix(arg, "-i")
}

func (r *statusReader) foundNoPrompt() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.starting != nil {
		r.starting = nil
		r.events.Emit(event.AgentWaiting{JustStarted: true})
	}
}

func (r *statusReader) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.starting = nil
}

func (r *statusReader) read(report []byte) {
	status := agent.ParseStatus(report)
	r.mu.Lock()
	defer r.mu.Unlock()
	// A hook and the transcript may both tell of one message.
	if said := strings.TrimSpace(r.secrets.Hide(status.Text)); said != "" && said != r.lastText {
		if status.Phase == agent.Waiting { // a quick turn may have begun unseen
			r.events.Emit(event.AgentWorking{})
		}
		if status.Failed && r.failed != nil {
			r.failed(said)
		}
		r.lastText = said
		r.events.Emit(event.AgentText{Text: text.Shorten(said, 8000)})
	}
	if status.Cost > 0 {
		r.events.Emit(event.AgentSpent{Cost: status.Cost})
	}
	switch status.Phase {
	case agent.Started:
		if r.starting != nil {
			r.starting.Reset(promptTime)
		}
	case agent.Working:
		r.starting, r.lastText = nil, ""
		r.events.Emit(event.AgentWorking{})
	case agent.Waiting:
		r.starting = nil
		r.events.Emit(event.AgentWaiting{})
	}
	if status.Tool != "" {
		r.events.Emit(event.AgentTool{Call: text.Shorten(r.secrets.Hide(status.Tool), 1000)})
	}
}

// addReporting gives an agent's container the settings by which the agent reports its status.
func (s *Session) addReporting(container *engine.OneOff) {
	files, env := s.Agent.ReportingFiles()
	for file, content := range files {
		container.Files = append(container.Files, engine.TextFile(file, 0o644, []byte(content), names.User{}))
		container.OwnDirs = append(container.OwnDirs, path.Dir(file)) // Gemini ignores settings that are not root's
	}
	container.Env = append(container.Env, env...)
	container.Dirs = append(container.Dirs, agent.ReportDir)
}
