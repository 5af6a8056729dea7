package dashboard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"

	tea "charm.land/bubbletea/v2"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/relay"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// jobs are the commands that the user has run.
type jobs struct {
	running []*job
	failed  *job // the last that did

	log        *page
	mu         sync.Mutex
	lastWriter *job
}

// job is one command.
type job struct {
	dir   string
	args  []string
	title string // such as "land topic"
	// ended may be nil.
	ended func(succeeded bool)

	interrupt context.CancelFunc

	mu       sync.Mutex
	steps    event.OpenSteps
	warnings int
}

func newJob(dir, name string, flags []string, words ...string) *job {
	return &job{dir: dir, args: relay.Args(name, flags, words...), title: name + " " + strings.Join(words, " ")}
}

func (j *job) commandLine() string {
	words := []string{"$ docker sandbox"}
	for _, arg := range j.args {
		words = append(words, text.Quote(text.OneLine(arg, 100)))
	}
	return strings.Join(words, " ")
}

func (j *job) describe() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	if steps := j.steps.Texts(); len(steps) > 0 {
		return j.title + ": " + steps[0] + " …"
	}
	return j.title + " …"
}

// logOf returns the log, after a heading if another job has written to it last.
func (s *jobs) logOf(j *job) *page {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lastWriter != j {
		s.lastWriter = j
		s.log.add(j.commandLine())
	}
	return s.log
}

// jobOutput is an event.Sink and the writer of a job's results.
type jobOutput struct {
	job    *job
	jobs   *jobs
	redraw func()
}

func (o jobOutput) Write(p []byte) (int, error) { return o.jobs.logOf(o.job).Write(p) }

func (o jobOutput) Emit(e event.Event) {
	j := o.job
	j.mu.Lock()
	defer j.mu.Unlock()
	switch body := e.Body.(type) {
	case event.Message:
		o.jobs.logOf(j).add(body.Line())
		if notice, _ := body.(event.Notice); notice.Warning {
			j.warnings++
		}
	case event.Output:
		_, _ = o.Write(body.Data)
	default:
		j.steps.Emit(e)
	}
	o.redraw()
}

// start runs a job while the dashboard goes on.
func (m *model) start(j *job) tea.Cmd {
	// A command is better finished than interrupted when the terminal closes.
	ctx, interrupt := context.WithCancel(context.WithoutCancel(m.ctx))
	j.interrupt = interrupt
	m.jobs.running, m.status, m.pane.showsJob = append(m.jobs.running, j), status{}, true
	m.jobs.logOf(j)
	go func() {
		defer interrupt()
		output, results := jobOutput{job: j, jobs: &m.jobs, redraw: m.inbox.redraw}, &bounded.Head{Limit: 500}
		exit := m.options.Run(ctx, relay.Command{
			Args: j.args, Dir: j.dir, Results: io.MultiWriter(output, results), Events: output, Asker: asker{m},
		})
		if exit.Code != 0 {
			m.jobs.logOf(j).add(cmp.Or(exit.Message, "Interrupted."))
		}
		m.inbox.post(func() { m.finish(j, exit, results.String()) })
	}()
	return nil
}

func (m *model) finish(j *job, exit relay.Exit, results string) {
	m.jobs.running = slices.DeleteFunc(m.jobs.running, func(other *job) bool { return other == j })
	if j.ended != nil {
		j.ended(exit.Code == 0)
	}
	if exit.Code != 0 {
		cause, _, _ := strings.Cut(cmp.Or(exit.Message, "interrupted"), "\n")
		m.status, m.jobs.failed, m.pane.showsJob = status{text: j.title + " failed: " + cause, isFailed: true}, j, true
		return
	}
	result, _, _ := strings.Cut(results, "\n")
	m.status = status{text: j.title + ": " + cmp.Or(result, "done")}
	if j.warnings > 0 {
		m.status.text = fmt.Sprintf("%s (see 4). %s", text.Count(j.warnings, "warning"), m.status.text)
	}
}

// handOver gives a job the terminal. What it writes to stderr is kept, since the dashboard then covers it.
func (m *model) handOver(j *job) tea.Cmd {
	process, said := m.options.InTerminal(j.args), &bounded.Tail{Limit: 8000}
	process.Dir, process.Stderr = j.dir, io.MultiWriter(rawLines{m.options.Err}, said)
	return tea.Exec(announced{process: process, line: plain(j.commandLine())}, func(err error) tea.Msg {
		return changes{func() {
			lines := strings.TrimSpace(said.String())
			m.status = status{text: lines[strings.LastIndex(lines, "\n")+1:], isFailed: err != nil}
			if lines != "" {
				m.jobs.logOf(j).add(lines)
				m.pane.showsJob = err != nil
			} else if _, hasRun := errors.AsType[*exec.ExitError](err); err != nil && !hasRun { // a shell may exit with any code
				m.status.text = fmt.Sprintf("%s: %v", j.title, err)
			}
		}}
	})
}

// announced is a tea.ExecCommand that first says what it is, since the terminal still shows the last one's output.
type announced struct {
	process *exec.Cmd
	line    string
}

func (a announced) SetStdin(in io.Reader)   { a.process.Stdin = in }
func (a announced) SetStdout(out io.Writer) { a.process.Stdout = out }
func (a announced) SetStderr(io.Writer)     {}

func (a announced) Run() error {
	fmt.Fprintf(a.process.Stdout, "\n%s\n", a.line)
	return a.process.Run()
}

// rawLines is for a terminal that may be raw, where a newline does not return to the margin.
type rawLines struct{ terminal io.Writer }

func (w rawLines) Write(p []byte) (int, error) {
	_, err := io.WriteString(w.terminal, strings.ReplaceAll(string(p), "\n", "\r\n"))
	return len(p), err
}

// asker puts a job's questions in dialogs.
type asker struct{ model *model }

func (asker) CanAsk() bool { return true }

func (a asker) Ask(ctx context.Context, question event.Question) (event.Answer, error) {
	m, answers := a.model, make(chan event.Answer, 1)
	d := newDialog(question, func(answer event.Answer) tea.Cmd {
		answers <- answer
		return nil
	})
	d.cancelled = func() { close(answers) }
	m.inbox.post(func() { m.dialogs, m.pane.showsJob = append(m.dialogs, d), true })
	select {
	case answer, isAnswered := <-answers:
		if !isAnswered {
			return answer, event.ErrCancelled
		}
		return answer, nil
	case <-ctx.Done():
		m.inbox.post(func() { m.dialogs = slices.DeleteFunc(m.dialogs, func(other *dialog) bool { return other == d }) })
		return event.Answer{}, ctx.Err()
	}
}
