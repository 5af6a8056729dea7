package forge

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
)

const (
	// MaxLog is the most of a check's log that is kept, in bytes.
	MaxLog = 16 << 10
	// maxAfterError is how much of a failed step is kept after its first error, in bytes.
	maxAfterError = MaxLog / 4
	// maxFailedSteps is how many of a job's failed steps are kept: the first ones, and the last.
	maxFailedSteps = 3
)

// These match the lines of GitHub's, GitLab's and Gitea's runners.
var (
	timestamp = regexp.MustCompile(`^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z ([0-9a-f]{2}[OE][ +])?`)
	errorLine = regexp.MustCompile(`^(##\[error\]|\s*❌\s+Failure - )`)
	nextStep  = regexp.MustCompile(`^(##\[group\]Run |\s*⭐ Run )`)
	// cleanUp follows the last step of the job's own. The services' logs come after it.
	cleanUp = regexp.MustCompile(
		`^(Post job cleanup\.|Print service container logs|section_end:\d+:(step|build)_script\r)`)
	jobFailed = regexp.MustCompile(`^ERROR: Job failed`)
)

// ReadLog is Forge.CheckLog for a log at a path below the API's root.
// The client libraries would hold a whole log in memory, or not fetch it at all.
func (c Connection) ReadLog(ctx context.Context, check Check, path ...string) (string, error) {
	description := bounded.LastBytes(check.Description, MaxLog)
	if check.Job == 0 {
		return description, nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.API.JoinPath(path...).String(), nil)
	if err != nil {
		return "", err
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return description, ctx.Err()
	}
	defer func() { _ = response.Body.Close() }()
	part, err := FailedPart(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return description, ctx.Err() // logs expire, and need a permission of their own
	}
	return cmp.Or(part, description), nil
}

// FailedPart returns what a job's failed steps printed around their first error, without colours and times.
// If the log marks no error, that is the end of the job's own steps.
func FailedPart(log io.Reader) (string, error) {
	lines, parts := bufio.NewReaderSize(log, 4<<10), logParts{before: bounded.Tail{Limit: MaxLog}}
	for {
		line, err := lines.ReadSlice('\n')
		parts.add(string(line))
		if errors.Is(err, io.EOF) {
			return parts.String(), nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return "", err
		}
	}
}

type logParts struct {
	before   bounded.Tail // what came since the last failed step
	failed   []failedStep
	inFailed bool // the last of them has not ended
	isOver   bool // the job is cleaning up
	ending   string
}

type failedStep struct{ before, after string }

func (p *logParts) add(raw string) {
	marked := ansi.Strip(timestamp.ReplaceAllString(raw, ""))
	// A terminal shows what follows the last carriage return.
	line := strings.Replace(marked, "\r\n", "\n", 1)
	line = line[strings.LastIndexByte(line, '\r')+1:]
	if cleanUp.MatchString(marked) {
		p.isOver, p.inFailed = true, false
	}
	p.inFailed = p.inFailed && !nextStep.MatchString(line)
	switch {
	case jobFailed.MatchString(line):
		p.ending = line
	case p.inFailed:
		if step := &p.failed[len(p.failed)-1]; len(step.after)+len(line) <= maxAfterError {
			step.after += line
		}
	case errorLine.MatchString(line) && (!p.isOver || len(p.failed) == 0):
		p.failed = append(p.failed[:min(len(p.failed), maxFailedSteps-1)], failedStep{p.before.String(), line})
		p.before, p.inFailed = bounded.Tail{Limit: MaxLog}, true
	case !p.isOver:
		_, _ = io.WriteString(&p.before, line)
	}
}

func (p *logParts) String() string {
	if len(p.failed) == 0 {
		return bounded.LastBytes(p.before.String()+p.ending, MaxLog)
	}
	var all strings.Builder
	for _, step := range p.failed {
		all.WriteString(bounded.LastBytes(step.before+step.after, MaxLog/len(p.failed)))
	}
	return all.String()
}
