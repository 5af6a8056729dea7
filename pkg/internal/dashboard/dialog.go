package dashboard

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
)

// dialog is a question at the bottom of the screen: a command's, or one for a command's arguments.
type dialog struct {
	question event.Question
	cursor   int // among the choices
	input    textarea.Model
	isLong   bool // the text may have several lines
	// topic, if set, is where the typed text is kept until it has been used.
	topic string

	answered  func(event.Answer) tea.Cmd
	cancelled func() // may be nil
}

func newDialog(question event.Question, answered func(event.Answer) tea.Cmd) *dialog {
	d := &dialog{question: question, answered: answered}
	if question.Kind != event.FreeText {
		return d
	}
	d.input = textarea.New()
	d.input.Prompt, d.input.ShowLineNumbers, d.input.MaxHeight = "> ", false, 0
	d.input.KeyMap.InsertNewline = key.NewBinding(key.WithKeys("ctrl+j", "alt+enter", "shift+enter"))
	d.input.SetStyles(textarea.Styles{Focused: textarea.StyleState{Placeholder: faint, Prompt: faint, Selection: inverse}})
	d.input.Focus()
	return d
}

// open shows the next step of what the user has begun, before any command's question that waits.
func (m *model) open(d *dialog) { m.dialogs = slices.Insert(m.dialogs, 0, d) }

func (m *model) confirm(question string, then func() tea.Cmd) {
	m.open(newDialog(event.Question{Text: question}, func(event.Answer) tea.Cmd { return then() }))
}

func (m *model) choose(question string, choices []string, then func(choice int) tea.Cmd) {
	asked := event.Question{Kind: event.OneChoice, Text: question, Choices: choices}
	m.open(newDialog(asked, func(answer event.Answer) tea.Cmd { return then(answer.Choice) }))
}

// field is a question for some text.
type field struct {
	question, placeholder, topic string
	isLong                       bool
}

func (m *model) read(f field, then func(typed string) tea.Cmd) {
	d := newDialog(event.Question{Kind: event.FreeText, Text: f.question}, func(answer event.Answer) tea.Cmd { return then(answer.Text) })
	d.isLong, d.topic, d.input.Placeholder = f.isLong, f.topic, plain(f.placeholder)
	d.input.SetValue(m.drafts[f.topic])
	m.open(d)
}

func (m *model) updateDialog(msg tea.Msg) (cmd tea.Cmd) {
	d, pressed := m.dialogs[0], ""
	if press, isKey := msg.(tea.KeyPressMsg); isKey {
		pressed = press.String()
	}
	accept, cancel := pressed == "enter", pressed == "esc" || pressed == "ctrl+c"
	switch d.question.Kind {
	case event.YesOrNo:
		cancel = cancel || strings.EqualFold(pressed, "n") || accept && !d.question.YesByDefault
		accept = accept || strings.EqualFold(pressed, "y")
	case event.OneChoice:
		step := map[string]int{"up": -1, "k": -1, "down": 1, "j": 1}[pressed]
		d.cursor = max(min(d.cursor+step, len(d.question.Choices)-1), 0)
	case event.FreeText:
		cmd = m.typeInto(d, msg)
	}
	if !accept && !cancel {
		return cmd
	}
	m.dialogs = m.dialogs[1:]
	if !cancel {
		return d.answered(event.Answer{Choice: d.cursor, Text: strings.TrimSpace(d.input.Value())})
	} else if d.cancelled != nil {
		d.cancelled()
	}
	return nil
}

// maxTyped is the most text that a dialog takes, in bytes. The editor would cut a longer one short without a word.
const maxTyped = 10000

func (m *model) typeInto(d *dialog, msg tea.Msg) (cmd tea.Cmd) {
	if paste, isPaste := msg.(tea.PasteMsg); isPaste {
		if len(paste.Content)+len(d.input.Value()) > maxTyped {
			d.question.Text = "Nothing was pasted: the limit here is 10 KB. `docker sandbox run --prompt-file` takes more."
			return nil
		}
		msg = tea.PasteMsg{Content: strings.ReplaceAll(paste.Content, "\r\n", "\n")}
	}
	d.input, cmd = d.input.Update(msg)
	if d.topic != "" {
		m.drafts[d.topic] = d.input.Value()
	}
	return cmd
}

// view returns at most height lines.
func (d *dialog) view(width, height int) []string {
	question := wrap(plain(d.question.Text), width)
	lines := []string{faint.Render(strings.Repeat("─", width))}
	for _, line := range question[:min(len(question), height-4)] {
		lines = append(lines, bold.Render(line))
	}
	room, keys := height-len(lines)-1, "enter accepts, esc cancels"
	switch {
	case d.question.Kind == event.YesOrNo && d.question.YesByDefault:
		keys = "y or enter for yes, n or esc for no"
	case d.question.Kind == event.YesOrNo:
		keys = "y for yes, n or esc for no"
	case d.question.Kind == event.OneChoice:
		lines, keys = append(lines, d.choices(room)...), "↑ ↓ choose, "+keys
	case d.isLong:
		lines, keys = append(lines, d.editor(width, min(room, 4))...), keys+", ctrl+j begins a line"
	default:
		lines = append(lines, d.editor(width, 1)...)
	}
	return append(lines, faint.Render(keys))
}

func (d *dialog) choices(height int) (lines []string) {
	first := max(d.cursor-height+1, 0)
	for i, choice := range d.question.Choices[first:min(first+height, len(d.question.Choices))] {
		if first+i == d.cursor {
			lines = append(lines, inverse.Render("> "+plain(choice)))
		} else {
			lines = append(lines, "  "+plain(choice))
		}
	}
	return lines
}

func (d *dialog) editor(width, height int) []string {
	d.input.SetWidth(width)
	d.input.SetHeight(height)
	return fill(strings.Split(d.input.View(), "\n"), height)
}
