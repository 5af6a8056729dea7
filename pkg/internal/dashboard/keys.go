package dashboard

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/inventory"
)

// binding is a line of the help. It has one of its two functions.
type binding struct {
	keys        []string
	label, help string
	onKey       func(m *model, key string) tea.Cmd
	onSandbox   func(*model, inventory.Row) tea.Cmd
}

func bindings() []binding {
	onSandbox := func(key, help string, do func(*model, inventory.Row) tea.Cmd) binding {
		return binding{keys: []string{key}, label: key, help: help, onSandbox: do}
	}
	return []binding{
		{
			keys: []string{"up", "down", "k", "j", "g", "G"}, label: "↑ ↓ g G",
			help: "Select a sandbox; j and k work too", onKey: (*model).moveSelection,
		},
		{
			keys: []string{"1", "2", "3", "4", "tab", "shift+tab", "left", "right"}, label: "1-4 tab",
			help: "Show the agent, the services' logs, the diff, or your commands", onKey: (*model).chooseTab,
		},
		{
			keys: []string{"pgup", "pgdown", "K", "J", "home", "end"}, label: "pgup pgdn",
			help: "Scroll that; so do J, K, home and end", onKey: (*model).scroll,
		},
		{keys: []string{"n"}, label: "n", help: "Give an agent a new task, on a new branch or this one", onKey: (*model).newTask},
		onSandbox("a", "Answer a run's question, or have it go on", (*model).answer),
		onSandbox("enter", "Attach to the agent; Ctrl-\\ comes back", (*model).attach),
		onSandbox("s", "Open a shell; exit comes back", (*model).shell),
		onSandbox("o", "Open the app in the browser", (*model).openApp),
		onSandbox("c", "Take a checkpoint", (*model).checkpoint),
		onSandbox("r", "Rewind to a checkpoint", (*model).rewind),
		onSandbox("space", "Mark a branch, to land several in that order", (*model).mark),
		onSandbox("l", "Land the marked branches, or this one", (*model).land),
		onSandbox("p", "Publish the branch as a pull request", (*model).publish),
		onSandbox("u", "Start the sandbox", (*model).startSandbox),
		onSandbox("x", "Stop the sandbox, or only its agent", (*model).stop),
		onSandbox("d", "Clean the sandbox away", (*model).clean),
		{keys: []string{"t"}, label: "t", help: "Run the failed command in the terminal, as for a password", onKey: (*model).retry},
		{keys: []string{"q", "ctrl+c"}, label: "q ctrl+c", help: "Quit, or interrupt your commands; agents go on", onKey: (*model).quit},
	}
}

func (m *model) press(key string) tea.Cmd {
	m.table.isPinned = true
	if m.showsHelp || key == "?" {
		m.showsHelp = !m.showsHelp
		return nil
	}
	all := bindings()
	at := slices.IndexFunc(all, func(b binding) bool { return slices.Contains(b.keys, key) })
	if at < 0 {
		return nil
	} else if all[at].onKey != nil {
		return all[at].onKey(m, key)
	}
	if row, found := m.table.selected(); found {
		return all[at].onSandbox(m, row)
	}
	return nil
}

func (m *model) moveSelection(key string) tea.Cmd {
	all := len(m.table.rows)
	m.table.move(map[string]int{"up": -1, "k": -1, "down": 1, "j": 1, "g": -all, "G": all}[key])
	m.pane.showsJob, m.status = false, status{}
	return nil
}

func (m *model) chooseTab(key string) tea.Cmd {
	count := tab(len(tabNames))
	switch key {
	case "tab", "right":
		m.pane.chosen = (m.pane.tab() + 1) % count
	case "shift+tab", "left":
		m.pane.chosen = (m.pane.tab() + count - 1) % count
	default:
		m.pane.chosen = tab(key[0] - '1')
	}
	m.pane.showsJob, m.pane.source.version = false, "" // so the same tab is filled anew
	return nil
}

func (m *model) scroll(key string) tea.Cmd {
	if m.width < leastWidth || m.height < leastHeight {
		return nil
	}
	_, w, _ := m.layout()
	switch page := max(w.height-1, 1); key {
	case "home":
		m.pane.top = &position{}
	case "end":
		m.pane.top = new(w.lastTop())
		m.pane.scroll(w, 0)
	default:
		m.pane.scroll(w, map[string]int{"pgup": -page, "pgdown": page, "K": -1, "J": 1}[key])
	}
	return nil
}
