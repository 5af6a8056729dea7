package bring

import (
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

//go:embed home.sh
var homeScript string

// Executor runs a command in a sandbox, as its user.
type Executor interface {
	Exec(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) error
}

// Home is a sandbox's home folder.
type Home struct {
	Executor Executor
	Dir      string
	Events   event.Reporter
}

// Deliver brings the folder up to date, with briefing after an agent's instructions.
// If nothing has changed, that takes one command. It can be cut short and run again.
func (h Home) Deliver(ctx context.Context, b Bundle, briefing string) error {
	wanted := []string{receiptFile}
	if b.instructionsPath != "" {
		wanted = append(wanted, b.instructionsPath)
	}
	first, err := h.read(ctx, wanted)
	if err != nil {
		return err
	}
	p := plan{receipt: parseReceipt(first[receiptFile].content)}
	if b.instructionsPath != "" {
		if !first[b.instructionsPath].exists { // we always write it
			p.receipt.forget(b)
		}
		if err := p.addInstructions(b.instructionsPath, b.instructions, briefing, first[b.instructionsPath]); err != nil {
			return err
		}
	}
	if err := h.planChanged(ctx, &p, b); err != nil {
		return err
	}
	said := names.Digest(append([]string{b.Summary()}, b.Faults...)...)
	isNews := p.receipt.Said[b.groups[0]] != said
	p.receipt.Said[b.groups[0]] = said
	stored, err := json.Marshal(p.receipt)
	if err != nil {
		return err
	}
	if !bytes.Equal(stored, first[receiptFile].content) {
		p.write(receiptFile, stored) // last, so that a delivery that is cut short is not taken for whole
	}
	if err := h.write(ctx, p.changes); err != nil {
		return err
	}
	h.report(b, p.kept, isNews)
	return nil
}

func (h Home) planChanged(ctx context.Context, p *plan, b Bundle) error {
	files, settings := b.changedFiles(p.receipt), b.changedSettings(p.receipt)
	wanted := files
	for _, s := range settings {
		wanted = append(wanted, s.Path)
	}
	inside, err := h.read(ctx, wanted)
	if err != nil {
		return err
	}
	for _, name := range files {
		host, isOnHost := b.files[name]
		p.addFile(name, host, isOnHost, inside[name])
	}
	for _, s := range settings {
		if err := p.addSettings(s, inside[s.Path]); err != nil {
			return err
		}
	}
	return nil
}

func (h Home) report(b Bundle, kept []string, isNews bool) {
	if summary := b.Summary(); isNews && summary != "" {
		h.Events.Say("%s", summary)
	}
	if isNews && len(b.Faults) > 0 {
		h.Events.Warn("%s", strings.Join(b.Faults, "\n"))
	}
	if len(kept) > 0 {
		h.Events.Say("The sandbox keeps its own edits over those on the host, in %s.", text.List(kept))
	}
}

func (h Home) read(ctx context.Context, wanted []string) (map[string]entry, error) {
	if len(wanted) == 0 {
		return nil, nil
	}
	boundary, output := rand.Text(), bounded.Head{Limit: 3 * maxSize}
	err := h.run(ctx, strings.NewReader(strings.Join(wanted, "\n")+"\n"), &output, "read", boundary, strconv.Itoa(maxSize))
	if err != nil {
		return nil, err
	}
	parts := strings.Split(output.String(), boundary)
	if len(parts) != len(wanted)+1 {
		return nil, errors.New("the files in the sandbox's home folder are too large to compare; remove the largest")
	}
	entries := map[string]entry{}
	for n, name := range wanted {
		content, isFile := strings.CutPrefix(parts[n], "f")
		if exists := parts[n] != ""; exists {
			entries[name] = entry{exists: true, isOther: !isFile || len(content) == maxSize, content: []byte(content)}
		}
	}
	return entries, nil
}

func (h Home) write(ctx context.Context, changes []change) error {
	if len(changes) == 0 {
		return nil
	}
	var input bytes.Buffer
	for _, c := range changes {
		action := "write"
		if c.remove {
			action = "remove"
		} else if c.executable {
			action = "program"
		}
		fmt.Fprintf(&input, "%s %d\n%s\n%s", action, len(c.content), c.name, c.content)
	}
	return h.run(ctx, &input, io.Discard, "write", strconv.Itoa(input.Len()))
}

func (h Home) run(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	stderr := bounded.Head{Limit: 1000}
	command := append([]string{"sh", "-c", homeScript, "bring", h.Dir}, args...)
	if err := h.Executor.Exec(ctx, command, stdin, stdout, &stderr); err != nil {
		return fmt.Errorf("cannot %s the sandbox's home folder (%s): %s",
			args[0], err.Error(), strings.TrimSpace(stderr.String()))
	}
	return nil
}
