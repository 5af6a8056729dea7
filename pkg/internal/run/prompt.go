package run

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync"
)

// defaultSignal is what an agent says when its task is complete.
const defaultSignal = "<promise>COMPLETE</promise>"

// blockedSignal ends the final message of an agent that cannot go on without an answer.
const blockedSignal = "<promise>BLOCKED</promise>"

// maxPrompt is the largest prompt, in bytes.
const maxPrompt = 4 << 20

// ReadPrompt reads a prompt, and refuses one that is empty or too large.
func ReadPrompt(r io.Reader) (string, error) {
	content, err := io.ReadAll(io.LimitReader(r, maxPrompt+1))
	prompt := strings.TrimPrefix(string(content), "\ufeff")
	switch {
	case err != nil:
		return "", err
	case len(content) > maxPrompt:
		return "", fmt.Errorf("the prompt is larger than the limit of %d MB; "+
			"commit the material, and point the agent at it", maxPrompt>>20)
	case strings.TrimSpace(prompt) == "":
		return "", errors.New("the prompt is empty; say what the agent should do")
	case strings.ContainsRune(prompt, 0):
		return "", errors.New("the prompt is not UTF-8 text; save it in that encoding")
	}
	return prompt, nil
}

// signals reports whether a final message ends with signal, or has it on a line of its own.
func signals(reply, signal string) bool {
	for line := range strings.Lines(reply) {
		if strings.TrimSpace(line) == signal {
			return true
		}
	}
	return strings.HasSuffix(strings.TrimSpace(reply), signal)
}

// roundPrompt returns the task with what the agent must know about this round. The
// signal stays mid-sentence, so that an agent that echoes its prompt does not give it.
func roundPrompt(task Task, progress Progress, signal string) string {
	var prompt strings.Builder
	prompt.WriteString(strings.TrimRight(task.Prompt, "\n"))
	fmt.Fprintf(&prompt, "\n\n---\nYou are working unattended, in round %d of at most %d. "+
		"Decide for yourself what you can. Commit your work as you go.\n", progress.Round, task.Iterations)
	if progress.Round > 1 {
		prompt.WriteString("You have no memory of the earlier rounds; `git log` and `git status` show what they did.\n")
	}
	fmt.Fprintf(&prompt, "When the whole task is done, and only then, end your final message with %s "+
		"on a line of its own. Otherwise you get another round.\n", signal)
	fmt.Fprintf(&prompt, "Only if you cannot go on without the user, ask your question and put %s "+
		"at the very end of your final message. The run then stops until the user answers.\n", blockedSignal)
	if task.Verify != "" {
		fmt.Fprintf(&prompt, "The task counts as done only if this command then passes: %s\n", task.Verify)
	}
	if task.Earlier != "" {
		prompt.WriteString("\n" + task.Earlier + "\n")
	}
	if progress.Feedback != "" {
		prompt.WriteString("\n" + progress.Feedback + "\n")
	}
	return prompt.String()
}

func isBlocked(reply string) bool { return strings.HasSuffix(strings.TrimSpace(reply), blockedSignal) }

// WithoutSignal returns an agent's message as the user should read it.
func WithoutSignal(reply string) string {
	reply = strings.TrimSuffix(strings.TrimSpace(reply), blockedSignal)
	return strings.TrimSpace(strings.TrimSuffix(reply, defaultSignal))
}

func pausedFeedback(paused *gitsync.PausedError) string {
	return fmt.Sprintf("Your work cannot reach the user yet, because %s. Finish or abort any merge or rebase, "+
		"and end on the branch %q.", paused.Obstacle, paused.Branch)
}
