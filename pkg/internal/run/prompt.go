package run

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

// defaultSignal is what an agent says when its task is complete.
const defaultSignal = "<promise>COMPLETE</promise>"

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
		"Nobody can answer questions. Commit your work as you go.\n", progress.Round, task.Iterations)
	if progress.Round > 1 {
		prompt.WriteString("You have no memory of the earlier rounds; `git log` and `git status` show what they did.\n")
	}
	fmt.Fprintf(&prompt, "When the whole task is done, and only then, end your final message with %s "+
		"on a line of its own. Otherwise you get another round.\n", signal)
	if task.Verify != "" {
		fmt.Fprintf(&prompt, "The task counts as done only if this command then passes: %s\n", task.Verify)
	}
	if progress.Feedback != "" {
		prompt.WriteString("\n" + progress.Feedback + "\n")
	}
	return prompt.String()
}
