// Package notify tells the user, outside the terminal, that an agent needs them or has ended.
package notify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/config"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/text"
)

// timeLimit is how long the program that notifies may take.
const timeLimit = 15 * time.Second

// Event is what the user's command gets on stdin. Its fields are a promise to users' scripts.
type Event struct {
	Time        time.Time
	Repository  string
	Branch      string
	Agent       string
	AgentState  string
	LastMessage string
	Cost        float64
	PullRequest string
	Reason      string `json:",omitempty"` // once it has ended
	Error       string `json:",omitempty"`
}

// Send notifies in the way that the user has configured, if any.
func Send(ctx context.Context, how config.Notify, e Event) error {
	if how == nil {
		return nil
	}
	input, err := json.Marshal(e)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeLimit)
	defer cancel()
	cmd, err := command(ctx, how, e)
	if err != nil {
		return err
	}
	said := &bounded.Tail{Limit: 500}
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(append(input, '\n')), said, time.Second
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return failure(cmd, strings.TrimSpace(err.Error()+" "+said.String()))
	}
	return nil
}

// Check fails if the program that would notify is missing.
func Check(how config.Notify) error {
	if how == nil {
		return nil
	}
	cmd, err := command(context.Background(), how, Event{})
	if err != nil {
		return err
	}
	if _, err := exec.LookPath(cmd.Args[0]); err != nil {
		return failure(cmd, err.Error())
	}
	return nil
}

func command(ctx context.Context, how config.Notify, e Event) (*exec.Cmd, error) {
	// Not the working folder: it may be a worktree, where a relative path would find what an agent wrote.
	dir, err := store.UserDir()
	if err != nil {
		return nil, err
	}
	args, env := slices.Clone([]string(how)), []string(nil)
	if len(how) == 0 {
		title, body := wording(e)
		args, env = desktopCommand(runtime.GOOS, title, body)
	}
	if rest, inHome := strings.CutPrefix(args[0], "~/"); inHome {
		home, _ := os.UserHomeDir()
		args[0] = filepath.Join(home, rest)
	} else if filepath.Base(args[0]) != args[0] && !filepath.IsAbs(args[0]) {
		args[0] = filepath.Join(dir, args[0])
	}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), env...)
	return cmd, nil
}

func failure(cmd *exec.Cmd, cause string) error {
	return fmt.Errorf("cannot notify with %s (%s); see `notify` in %s", cmd.Args[0], cause, filepath.Join(cmd.Dir, config.UserFileName))
}

func wording(e Event) (title, body string) {
	what := map[string]string{"waiting": "is waiting for you", "blocked": "has a question", "done": "is done"}[e.AgentState]
	body = e.LastMessage
	if what == "" {
		what, body = map[string]string{"failed": "failed", "interrupted": "was interrupted"}[e.AgentState], cmp.Or(e.Error, body)
	}
	name := e.Agent
	if name == "command" {
		name = "The agent"
	}
	return text.OneLine(fmt.Sprintf("%s %s on %s", name, what, e.Branch), 100), text.OneLine(body, 200)
}

const (
	macScript = `on run argv
display notification (item 2 of argv) with title (item 1 of argv)
end run`
	windowsScript = `$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]
$toast = $manager::GetTemplateContent('ToastText02')
$lines = $toast.GetElementsByTagName('text')
$lines.Item(0).InnerText = $env:SANDBOX_TITLE
$lines.Item(1).InnerText = [string]$env:SANDBOX_BODY
$manager::CreateToastNotifier('{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe').Show($toast)`
)

// desktopCommand keeps the text, which an agent wrote, out of any script.
func desktopCommand(system, title, body string) (args, env []string) {
	switch system {
	case "darwin":
		return []string{"osascript", "-e", macScript, "--", title, body}, nil
	case "windows":
		return []string{"powershell", "-NoProfile", "-NonInteractive", "-Command", windowsScript},
			[]string{"SANDBOX_TITLE=" + title, "SANDBOX_BODY=" + body}
	}
	// The body may hold markup, and notify-send reads backslashes in it.
	body = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`).Replace(body)
	return []string{"notify-send", "--app-name=docker sandbox", "--", title, body}, nil
}
