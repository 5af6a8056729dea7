package dashboard

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/checkpoint"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/inventory"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/relay"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// Each action asks for its command's arguments, and runs it. What one stray key should not do is confirmed first.

func (m *model) newTask(string) tea.Cmd {
	row, _ := m.table.selected()
	dir, question := cmp.Or(row.Repository, m.options.Repository), "Branch for the task:"
	if dir == "" {
		m.status = status{text: "A first sandbox needs a repository; run the dashboard in one.", isFailed: true}
		return nil
	} else if m.options.AllRepos {
		question = fmt.Sprintf("Branch of %s for the task:", filepath.Base(dir))
	}
	m.read(field{question: question, placeholder: cmp.Or(row.Branch, "such as fix/typo")}, func(branch string) tea.Cmd {
		if branch = cmp.Or(branch, row.Branch); branch != "" {
			m.readTask(dir, branch)
		}
		return nil
	})
	return nil
}

func (m *model) readTask(dir, branch string) {
	task := field{
		question: "What should the agent do on " + branch + "?", topic: "task", isLong: true,
		placeholder: "Leave this empty to talk to the agent yourself",
	}
	m.read(task, func(prompt string) tea.Cmd {
		m.table.selectOnceThere(dir, branch)
		if prompt == "" {
			return m.handOver(&job{dir: dir, args: []string{"agent", branch}, title: "agent " + branch})
		}
		return m.startRun(newJob(dir, "run", []string{"--detach", "--prompt=" + prompt}, branch), task.topic)
	})
}

func (m *model) answer(row inventory.Row) tea.Cmd {
	reply := field{
		question: "Go on with the last task of " + row.Branch + ", and add:", topic: "answer " + row.ID, isLong: true,
		placeholder: "Leave this empty to add nothing",
	}
	if row.AgentState == activity.Blocked {
		reply.question, reply.placeholder = row.Branch+" asks: "+row.LastMessage, "Your answer"
	}
	m.read(reply, func(words string) tea.Cmd {
		flags := []string{"--detach", "--resume"}
		if words != "" {
			flags = append(flags, "--prompt="+words)
		}
		return m.startRun(newJob(row.Repository, "run", flags, row.Branch), reply.topic)
	})
	return nil
}

// startRun gives the typed text back if the run does not start.
func (m *model) startRun(j *job, topic string) tea.Cmd {
	draft := m.drafts[topic]
	delete(m.drafts, topic)
	j.ended = func(succeeded bool) {
		if !succeeded {
			m.drafts[topic] = draft
		} else if m.pane.showsJob && len(m.jobs.running) == 0 {
			m.pane.showsJob, m.pane.chosen = false, agentTab
		}
	}
	return m.start(j)
}

func (m *model) attach(row inventory.Row) tea.Cmd {
	return m.handOver(newJob(row.Repository, "attach", nil, row.Branch))
}

func (m *model) shell(row inventory.Row) tea.Cmd {
	return m.handOver(newJob(row.Repository, "shell", nil, row.Branch))
}

func (m *model) openApp(row inventory.Row) tea.Cmd {
	return m.start(newJob(row.Repository, "open", nil, row.Branch))
}

func (m *model) startSandbox(row inventory.Row) tea.Cmd {
	return m.start(newJob(row.Repository, "start", []string{"--detach"}, row.Branch))
}

func (m *model) checkpoint(row inventory.Row) tea.Cmd {
	m.read(field{question: "Name for a checkpoint of " + row.Branch + ":", placeholder: "optional"}, func(name string) tea.Cmd {
		words := []string{row.Branch}
		if name != "" {
			words = append(words, name)
		}
		return m.start(newJob(row.Repository, "checkpoint", nil, words...))
	})
	return nil
}

func (m *model) rewind(row inventory.Row) tea.Cmd {
	go func() {
		listed := &bounded.Head{Limit: 1 << 20}
		exit := m.options.Run(m.ctx, relay.Command{
			Args: relay.Args("checkpoint", []string{"--list", "--format=json"}, row.Branch), Dir: row.Repository,
			Results: listed, Events: event.SinkFunc(func(event.Event) {}),
		})
		m.inbox.post(func() {
			if m.status = (status{text: exit.Message, isFailed: true}); exit.Code == 0 {
				m.chooseCheckpoint(row, listed.String())
			}
		})
	}()
	return nil
}

// chooseCheckpoint takes the list as JSON lines.
func (m *model) chooseCheckpoint(row inventory.Row, listed string) {
	var names, choices []string
	for _, line := range slices.Backward(slices.Collect(strings.Lines(listed))) {
		var c checkpoint.Info
		if json.Unmarshal([]byte(line), &c) != nil {
			continue
		}
		facts := []string{c.Name, text.Ago(c.Time), c.Commit.Short(), c.Reason}
		if !c.Data {
			facts = append(facts, "(code only)")
		}
		names, choices = append(names, c.Name), append(choices, strings.Join(facts, "  "))
	}
	if len(names) == 0 {
		m.status = status{text: row.Branch + " has no checkpoint; c takes one."}
		return
	}
	question := event.Question{Kind: event.OneChoice, Text: "Rewind " + row.Branch + " to:", Choices: choices}
	m.dialogs = append(m.dialogs, newDialog(question, func(answer event.Answer) tea.Cmd {
		return m.start(newJob(row.Repository, "rewind", nil, row.Branch, names[answer.Choice]))
	}))
}

func (m *model) mark(row inventory.Row) tea.Cmd {
	m.table.toggleMark(row.ID)
	return nil
}

func (m *model) land(selected inventory.Row) tea.Cmd {
	rows := []inventory.Row{selected}
	if len(m.table.marked) > 0 {
		rows = nil
		for _, id := range m.table.marked {
			rows = append(rows, m.table.rows[m.table.indexOf(id)])
		}
	}
	dir, branches := rows[0].Repository, []string{}
	for _, row := range rows {
		if branches = append(branches, row.Branch); row.Repository != dir {
			m.status = status{text: "The marked branches are of several repositories; land them apart.", isFailed: true}
			return nil
		}
	}
	names := strings.Join(branches, ", ")
	verify := field{question: "Command that must pass with " + names + ":", placeholder: "none", topic: "verify " + dir}
	m.read(verify, func(command string) tea.Cmd {
		flags, condition := []string{"--verify=" + command}, "if that command passes"
		if command == "" {
			flags, condition = nil, "unverified"
		}
		m.confirm(fmt.Sprintf("Land %s on %s, %s?", names, rows[0].Base, condition), func() tea.Cmd {
			j := newJob(dir, "land", flags, branches...)
			j.ended = func(succeeded bool) {
				if succeeded {
					m.table.marked = nil
				}
			}
			return m.start(j)
		})
		return nil
	})
	return nil
}

func (m *model) publish(row inventory.Row) tea.Cmd {
	m.confirm("Push "+row.Branch+", and open or update its pull request?", func() tea.Cmd {
		return m.start(newJob(row.Repository, "publish", nil, row.Branch))
	})
	return nil
}

// option is a choice among the flags of a command.
type option struct {
	text  string
	flags []string
}

// chooseFlags has Cancel as its first choice, which Enter alone takes.
func (m *model) chooseFlags(question, name string, row inventory.Row, options ...option) {
	choices := []string{"Cancel"}
	for _, o := range options {
		choices = append(choices, o.text)
	}
	m.choose(question, choices, func(choice int) tea.Cmd {
		if choice == 0 {
			return nil
		}
		return m.start(newJob(row.Repository, name, options[choice-1].flags, row.Branch))
	})
}

func (m *model) stop(row inventory.Row) tea.Cmd {
	if row.LiveAgent != "" {
		m.chooseFlags("Stop in "+row.Branch+":", "stop", row,
			option{text: "Only the agent", flags: []string{"--agent"}}, option{text: "The agent and the services"})
		return nil
	}
	m.confirm("Stop "+row.Branch+"? Its data stays.", func() tea.Cmd {
		return m.start(newJob(row.Repository, "stop", nil, row.Branch))
	})
	return nil
}

func (m *model) clean(row inventory.Row) tea.Cmd {
	m.chooseFlags("Remove of "+row.Branch+":", "clean", row,
		option{text: "The sandbox, with its data"},
		option{text: "That, and the worktree and the branch", flags: []string{"--worktree"}})
	return nil
}

func (m *model) retry(string) tea.Cmd {
	failed := m.jobs.failed
	if failed == nil {
		m.status = status{text: "No command has failed."}
		return nil
	}
	m.confirm("Run this again, in the terminal? "+failed.commandLine(), func() tea.Cmd {
		m.jobs.failed = nil
		return m.handOver(failed)
	})
	return nil
}

func (m *model) quit(string) tea.Cmd {
	if len(m.jobs.running) == 0 {
		return tea.Quit
	}
	var titles []string
	for _, j := range m.jobs.running {
		titles = append(titles, j.title)
	}
	choices := []string{"Stay", "Interrupt that, and stay", "Quit, and let that go on unseen"}
	m.choose("Still running: "+strings.Join(titles, ", "), choices, func(choice int) tea.Cmd {
		if choice == 2 {
			return tea.Quit
		}
		for _, j := range m.jobs.running {
			if choice == 1 {
				j.interrupt()
			}
		}
		return nil
	})
	return nil
}
