package gitsync

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
)

//go:embed session.sh
var sessionScript string

// maxReply bounds the text that a sandbox can make the host hold in memory.
const maxReply = 32 << 20

// maxSilence is how long a request may go with no byte sent or received. It leaves
// git the time to hash many gigabytes.
const maxSilence = 10 * time.Minute

var errSilent = fmt.Errorf("git in the sandbox has not answered for %v; `docker sandbox stop` ends it, and keeps the work", maxSilence)

// Executor runs a command in the sandbox, and returns when it has ended.
type Executor interface {
	Exec(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) error
}

// session is a running session.sh, which describes the protocol.
type session struct {
	boundary []byte
	requests *io.PipeWriter
	replies  *bufio.Reader
	cancel   context.CancelFunc
	failed   bool
	patience time.Duration // maxSilence, but for tests
}

// startSession outlives ctx's cancellation, so that work can still be saved
// after Ctrl-C. Each request obeys its own context.
func startSession(ctx context.Context, executor Executor, layout Layout) *session {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stdin, requests := io.Pipe()
	replies, stdout := io.Pipe()
	boundary, sharing := rand.Text(), "copy"
	if layout.SharedWorktree {
		sharing = "mount"
	}
	context.AfterFunc(ctx, func() { _, _ = requests.Close(), replies.Close() })
	go func() {
		stderr := &bounded.Head{Limit: 4096}
		err := executor.Exec(ctx, []string{"sh", "-c", sessionScript, "sync", boundary, layout.GitDir, layout.WorkTree, sharing}, stdin, stdout, stderr)
		if err == nil {
			err = io.ErrUnexpectedEOF
		}
		// Not wrapped: the script's exit code must not become the command's.
		cause := cmp.Or(strings.TrimSpace(stderr.String()), err.Error())
		err = fmt.Errorf("the connection to the sandbox ended (%s); check that it is running, and run this again", cause)
		_, _ = stdin.CloseWithError(err), stdout.CloseWithError(err)
	}()
	return &session{boundary: []byte(boundary), requests: requests, replies: bufio.NewReaderSize(replies, 256<<10), cancel: cancel, patience: maxSilence}
}

// request is one operation of session.sh.
type request struct {
	op     string
	args   []string
	input  io.Reader // size bytes, or a pack, which marks its own end
	size   int64     // negative for a pack or no input
	output io.Writer
}

// progress is a writer that resets a timer with each write.
type progress struct {
	timer *time.Timer
	by    time.Duration
}

func (p progress) Write(data []byte) (int, error) {
	p.timer.Reset(p.by)
	return len(data), nil
}

func (s *session) do(ctx context.Context, r request) (err error) {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	traffic := progress{timer: time.AfterFunc(s.patience, func() { giveUp(errSilent) }), by: s.patience}
	defer traffic.timer.Stop()
	defer context.AfterFunc(ctx, s.cancel)()
	defer func() {
		if s.failed = err != nil; s.failed {
			s.cancel()
			if errors.Is(context.Cause(ctx), errSilent) {
				err = errSilent
			} else if ctx.Err() != nil {
				err = ctx.Err()
			}
		}
	}()
	size := "-"
	if r.size >= 0 {
		size = strconv.FormatInt(r.size, 10)
	}
	var message io.Reader = strings.NewReader(fmt.Sprintf("%s %s %s\n", r.op, size, strings.Join(r.args, " ")))
	if r.input != nil {
		message = io.MultiReader(message, r.input)
	}
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		// A request that breaks off must end the session, or it would wait forever.
		if _, err := io.Copy(s.requests, io.TeeReader(message, traffic)); err != nil {
			_ = s.requests.Close()
		}
	}()

	if r.output == nil {
		r.output = io.Discard
	}
	trailer := &bounded.Head{Limit: maxReply}
	for _, w := range []io.Writer{r.output, trailer} {
		if err := s.copyToBoundary(io.MultiWriter(traffic, w)); err != nil {
			return err
		}
	}
	if status, text, _ := strings.Cut(trailer.String(), "\n"); status != "0" {
		return fmt.Errorf("sync step %q failed in the sandbox: %s", r.op, strings.TrimSpace(text))
	}
	<-sent
	return nil
}

func (s *session) copyToBoundary(w io.Writer) error {
	for {
		if _, err := s.replies.Peek(len(s.boundary)); err != nil {
			return err
		}
		buffered, _ := s.replies.Peek(s.replies.Buffered())
		end, skip := bytes.Index(buffered, s.boundary), len(s.boundary)
		if end < 0 {
			end, skip = len(buffered)-len(s.boundary)+1, 0
		}
		if _, err := w.Write(buffered[:end]); err != nil {
			return err
		}
		if _, err := s.replies.Discard(end + skip); err != nil || skip > 0 {
			return err
		}
	}
}

// ask runs an operation that takes no input, and returns its output.
func (s *session) ask(ctx context.Context, op string, args ...string) (string, error) {
	return s.reply(ctx, request{op: op, args: args, size: -1})
}

// exchange is ask with text as the operation's input.
func (s *session) exchange(ctx context.Context, text, op string, args ...string) (string, error) {
	return s.reply(ctx, request{op: op, args: args, input: strings.NewReader(text), size: int64(len(text))})
}

func (s *session) reply(ctx context.Context, r request) (string, error) {
	output := &bounded.Head{Limit: maxReply}
	r.output = output
	err := s.do(ctx, r)
	if err == nil && output.Overflowed() {
		err = fmt.Errorf("the sandbox's reply to %q is over %d MB; remove some of its refs or files", r.op, maxReply>>20)
	}
	return output.String(), err
}

// tell runs an operation with text as its input.
func (s *session) tell(ctx context.Context, text, op string, args ...string) error {
	return s.do(ctx, request{op: op, args: args, input: strings.NewReader(text), size: int64(len(text))})
}
