// Package dashboard shows all sandboxes on one screen. It decides nothing: each key runs a command that the user could type.
package dashboard

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"slices"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/inventory"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/relay"
)

// Options connect the dashboard to the sandboxes, the commands and the terminal.
type Options struct {
	// Repository is the main checkout that holds the working folder. With AllRepos it may be "".
	Repository string
	AllRepos   bool

	// Watch calls show after each change, until ctx ends.
	Watch func(ctx context.Context, events event.Reporter, show func(inventory.Overview))
	// Run runs a command away from the terminal.
	Run func(context.Context, relay.Command) relay.Exit
	// InTerminal returns a command that is to have the terminal.
	InTerminal func(args []string) *exec.Cmd

	In       io.Reader
	Out, Err io.Writer
	NoColor  bool
}

// Run shows the dashboard until the user quits or ctx ends. Commands that are still running then go on by themselves.
func Run(ctx context.Context, options Options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	settings := []tea.ProgramOption{tea.WithContext(ctx), tea.WithInput(options.In), tea.WithOutput(options.Out)}
	if options.NoColor {
		settings = append(settings, tea.WithColorProfile(colorprofile.ASCII))
	}
	m := newModel(ctx, options)
	program := tea.NewProgram(m, settings...)
	go m.inbox.deliver(ctx, program.Send)
	go m.watch()
	_, err := program.Run()
	if errors.Is(err, tea.ErrInterrupted) {
		return context.Canceled
	}
	return err
}

// model is the dashboard's state. Only Bubble Tea's goroutine touches it; others post to its inbox.
type model struct {
	ctx     context.Context
	options Options
	inbox   *inbox

	width, height int
	hasOverview   bool
	problems      []string
	table         table
	pane          pane
	dialogs       []*dialog // the first is on show
	showsHelp     bool

	jobs   jobs
	status status
	drafts map[string]string // what was typed and has not been used, by the dialog's topic
}

func newModel(ctx context.Context, options Options) *model {
	m := &model{
		ctx: ctx, options: options, inbox: &inbox{wake: make(chan struct{}, 1)},
		width: 80, height: 24, drafts: map[string]string{},
	}
	m.jobs.log = &page{isLog: true, changed: m.inbox.redraw}
	return m
}

func (m *model) watch() {
	notices := event.SinkFunc(func(e event.Event) {
		if notice, isNotice := e.Body.(event.Notice); isNotice {
			m.inbox.post(func() { m.status = status{text: notice.Line()} })
		}
	})
	m.options.Watch(m.ctx, event.Reporter{Sink: notices}, func(overview inventory.Overview) {
		m.inbox.post(func() {
			m.hasOverview, m.problems = true, overview.Problems
			m.table.setRows(overview.Rows)
		})
	})
}

// Init implements tea.Model.
func (m *model) Init() tea.Cmd { return nil }

// Update implements tea.Model.
func (m *model) Update(msg tea.Msg) (_ tea.Model, cmd tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case changes:
		for _, change := range msg {
			change()
		}
	default:
		if len(m.dialogs) > 0 {
			cmd = m.updateDialog(msg)
		} else if key, isKey := msg.(tea.KeyPressMsg); isKey {
			cmd = m.press(key.String())
		}
	}
	m.fillPane()
	return m, cmd
}

// changes is the message that carries what was posted to an inbox.
type changes []func()

// inbox takes changes from any goroutine and never blocks, so commands go on while a shell has the terminal.
type inbox struct {
	mu     sync.Mutex
	posted changes
	wake   chan struct{}
}

// frameGap is the least time between two deliveries, so that a flood of output costs only some frames.
const frameGap = 30 * time.Millisecond

func (b *inbox) post(change func()) {
	b.mu.Lock()
	b.posted = append(b.posted, change)
	b.mu.Unlock()
	b.redraw()
}

func (b *inbox) redraw() {
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

func (b *inbox) take() changes {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken := slices.Clip(b.posted)
	b.posted = nil
	return taken
}

func (b *inbox) deliver(ctx context.Context, send func(tea.Msg)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-b.wake:
			send(b.take())
			time.Sleep(frameGap)
		}
	}
}
