package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	mobyterm "github.com/moby/term"
	"github.com/spf13/cobra"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/activity"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/deadline"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/event"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/screen"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/supervisor"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// replayedLines is how much of a run's past its live view begins with.
const replayedLines = 200

func (a *app) attachCommand() *cobra.Command {
	var keys detachKeys
	cmd := &cobra.Command{
		Use:   "attach [OPTIONS] [BRANCH]",
		Short: "Return to an agent's screen, or watch a run",
		Long: `Return to an agent's screen, or watch a run.

Ctrl-\ leaves the agent working, and so does closing the terminal. If the agent ends meanwhile, attach exits with its code.`,
		Args:              between(1, 1),
		ValidArgsFunction: complete(sandboxes, nil),
		RunE: a.withOperations(func(ctx context.Context, ops *operations, args []string) error {
			_, records, err := ops.agentsOf(ctx, args[0])
			if err != nil {
				return err
			}
			record, err := chooseToAttach(args[0], records, a.terminal())
			if err != nil {
				return err
			}
			if live := activity.Live(records); len(live) > 1 {
				ops.events.Say("%s. Attach again for the next that no terminal shows.", activity.Describe(args[0], live, 0))
			}
			record.Branch = args[0] // it may have been renamed
			if record.Interactive {
				return a.viewAgent(ctx, record, keys)
			}
			return a.viewRun(ctx, record, keys)
		}),
	}
	addDetachKeysFlag(cmd, &keys)
	return cmd
}

// chooseToAttach also takes a run that has ended, whose view and summary are still worth seeing.
func chooseToAttach(branch string, records []activity.Record, hasTerminal bool) (activity.Record, error) {
	live := activity.Live(records)
	viewable := slices.DeleteFunc(slices.Clone(live), func(r activity.Record) bool {
		return r.Interactive && (r.Socket == "" || !hasTerminal)
	})
	last, _ := activity.Foremost(records)
	logs := "`docker sandbox logs " + text.Quote(branch) + " --agent`"
	switch {
	case len(viewable) > 0:
		return activity.LeastViewed(viewable), nil
	case len(live) > 0 && last.Socket == "":
		return last, fmt.Errorf("%s was started without a terminal, so it has no screen; its output goes to the command that started it", last.Name())
	case len(live) > 0:
		return last, fmt.Errorf("the screen of %s needs a terminal; %s shows what it has said", last.Name(), logs)
	case last.Interactive:
		return last, fmt.Errorf("%s has ended (%s), so there is no screen to return to; %s shows what it said", last.Name(), last.State, logs)
	}
	return last, nil
}

func (a *app) viewAgent(ctx context.Context, record activity.Record, keys detachKeys) error {
	journal := record.Journal()
	journal.Read()
	tty := a.newTTY()
	parting, err := supervisor.View(ctx, record, tty, keys.bytes)
	if parting != supervisor.AgentEnded && parting != "" || tty.modes.Undo() != "" {
		fmt.Fprint(a.Out(), "\n"+ansi.EraseScreenBelow) // the rest of a screen that the agent has not tidied up
	}
	if now, readErr := record.Reread(); err != nil {
		return err
	} else if parting != supervisor.AgentEnded && readErr == nil && now.IsLive() && !hasDied(ctx, record, parting) {
		return a.leftWorking(record, parting)
	}
	// What the screen had no place for, and what comes of the last sync.
	ended, err := a.follow(ctx, journal, nil, func(body event.Body) bool {
		switch body.(type) {
		case event.AgentText, event.AgentTool, event.AgentWaiting:
			return false
		}
		return true
	})
	ended.Branch = record.Branch
	return cmp.Or(err, endingError(ended))
}

// hasDied gives a supervisor that was killed a moment to let go of its lock, which can come after its socket has closed.
func hasDied(ctx context.Context, record activity.Record, parting supervisor.Parting) bool {
	if parting != supervisor.CutOff || deadline.Sleep(ctx, 300*time.Millisecond) != nil {
		return false
	}
	now, err := record.Reread()
	return err != nil || !now.IsLive()
}

func (a *app) leftWorking(record activity.Record, parting supervisor.Parting) error {
	why := map[supervisor.Parting]string{
		supervisor.Detached: "Detached",
		supervisor.Replaced: "Another terminal has attached",
		supervisor.CutOff:   "This terminal fell behind, and was detached",
	}[parting]
	a.events().Say("%s; %s goes on. `docker sandbox attach %s` returns to it.", why, record.Name(), text.Quote(record.Branch))
	return nil
}

func (a *app) viewRun(ctx context.Context, record activity.Record, keys detachKeys) error {
	defer record.MarkViewed()()
	viewing, leave := context.WithCancel(ctx)
	defer leave()
	restore := func() {}
	if a.terminal() && record.IsLive() {
		a.events().Say("Watching %s. %s or Ctrl-C leaves it working.", record.Name(), keys.String())
		var err error
		if restore, err = a.readKeysUnseen(); err != nil {
			return err
		}
		go func() {
			screen.AwaitKeys(a.In(), keys.bytes, func(typed []byte) {
				if bytes.ContainsRune(typed, ctrlC) {
					leave()
				}
			})
			leave()
		}()
	}
	journal := record.Journal()
	ended, err := a.follow(viewing, journal, activity.Tail(journal.Read(), replayedLines), func(event.Body) bool { return true })
	restore()
	if err != nil && ctx.Err() == nil && viewing.Err() != nil {
		return a.leftWorking(record, supervisor.Detached)
	}
	if err != nil {
		return err
	}
	if result, found := supervisor.ResultOf(ended); found {
		err = runPrinter{out: a.Out(), events: a.events(), format: formatText}.printResult(result)
	}
	ended.Branch = record.Branch
	return cmp.Or(endingError(ended), err)
}

const ctrlC = 3

// follow shows earlier, and then a journal's new events, as far as show wants them. It returns the record at its end.
func (a *app) follow(ctx context.Context, journal *activity.Journal, earlier []event.Event, show func(event.Body) bool) (activity.Record, error) {
	var steps event.OpenSteps
	defer steps.End(a.console())
	view := event.SinkFunc(func(e event.Event) {
		if show(e.Body) {
			steps.Emit(e)
			a.console().Emit(e)
		}
	})
	for _, e := range earlier {
		view.Emit(e)
	}
	return journal.Follow(ctx, view)
}

// detachKeys is the value of --detach-keys.
type detachKeys struct {
	text  string
	bytes []byte
}

func (k *detachKeys) Type() string   { return "string" }
func (k *detachKeys) String() string { return k.text }

func (k *detachKeys) Set(value string) (err error) {
	if k.bytes, err = mobyterm.ToBytes(strings.ReplaceAll(value, "Ctrl-", "ctrl-")); err != nil {
		return errors.New("write keys as Docker does, such as ctrl-x or ctrl-a,d")
	}
	k.text = value
	return nil
}

func addDetachKeysFlag(cmd *cobra.Command, keys *detachKeys) {
	*keys = detachKeys{text: `Ctrl-\`, bytes: []byte{0x1c}}
	cmd.Flags().Var(keys, "detach-keys", `Keys that leave the agent working, in place of Ctrl-\`)
	cmd.Flags().Lookup("detach-keys").DefValue = ""
}
